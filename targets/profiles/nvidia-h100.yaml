version: 1
name: nvidia-h100
description: NVIDIA H100 and H200, through the driver alone
backend: cuda
instruction_set: sm_90a
vector_bits: 128
vector_registers: 255
workers: 132
shared_bytes: 232448
cache_bytes: {l2: 52428800}
peak: {gflops: 800000, gbytes_per_second: 3000}
toolchain:
  compiler: c++
  kernel_compiler: nvcc
