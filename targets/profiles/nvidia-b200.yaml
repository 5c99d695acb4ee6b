version: 1
name: nvidia-b200
description: NVIDIA B200, through the driver alone
backend: cuda
instruction_set: sm_100
vector_bits: 128
vector_registers: 255
workers: 148
shared_bytes: 232448
cache_bytes: {l2: 132120576}
peak: {gflops: 2250000, gbytes_per_second: 8000}
toolchain:
  compiler: c++
  kernel_compiler: nvcc
