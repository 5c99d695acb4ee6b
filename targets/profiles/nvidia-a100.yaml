version: 1
name: nvidia-a100
description: NVIDIA A100, through the driver alone
backend: cuda
instruction_set: sm_80
vector_bits: 128
vector_registers: 255
workers: 108
shared_bytes: 166912
cache_bytes: {l2: 41943040}
peak: {gflops: 312000, gbytes_per_second: 1555}
toolchain:
  compiler: c++
  kernel_compiler: nvcc
