version: 1
name: nvidia-a10
description: NVIDIA A10 and RTX 30, through the driver alone
backend: cuda
instruction_set: sm_86
vector_bits: 128
vector_registers: 255
workers: 72
shared_bytes: 101376
cache_bytes: {l2: 6291456}
peak: {gflops: 125000, gbytes_per_second: 600}
toolchain:
  compiler: c++
  kernel_compiler: nvcc
