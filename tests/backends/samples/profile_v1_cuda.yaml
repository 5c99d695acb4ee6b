version: 1
name: nvidia-h100
description: NVIDIA H100 and H200, through the driver alone
backend: cuda
instruction_set: sm_90a
vector_bits: 128
vector_registers: 255
workers: 132
cache_bytes: {l1: 232448, l2: 52428800}  # l1: the shared memory that one block can have.
peak: {gflops: 800000, gbytes_per_second: 3000}
toolchain:
  compiler: c++
  kernel_compiler: nvcc
