version: 1
name: triton-cuda
description: the same Triton kernels on an NVIDIA GPU, sized for an H100
backend: triton
device: cuda
workers: 1056  # Eight programs on each multiprocessor.
matrix_workers: 264
buffer: {bytes: 98304, stages: 2, alignment: 16}
max_grid: 65535
