version: 1
name: nvidia-rtx5090
description: NVIDIA RTX 50, through the driver alone
backend: cuda
instruction_set: sm_120
vector_bits: 128
vector_registers: 255
workers: 170
shared_bytes: 101376
cache_bytes: {l2: 100663296}
peak: {gflops: 209500, gbytes_per_second: 1792}
toolchain:
  compiler: c++
  kernel_compiler: nvcc
