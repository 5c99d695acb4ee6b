version: 1
name: nvidia-l4
description: NVIDIA L4, L40 and RTX 40, through the driver alone
backend: cuda
instruction_set: sm_89
vector_bits: 128
vector_registers: 255
workers: 58
shared_bytes: 101376
cache_bytes: {l2: 50331648}
peak: {gflops: 121000, gbytes_per_second: 300}
toolchain:
  compiler: c++
  kernel_compiler: nvcc
