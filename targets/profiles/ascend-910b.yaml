version: 1
name: ascend-910b
description: Huawei Ascend 910B, as a Python module of Triton kernels
backend: triton
device: npu
workers: 48  # Vector cores.
matrix_workers: 24  # Cube cores.
buffer: {bytes: 196608, stages: 2, alignment: 32, matrix_alignment: 512}
max_grid: 65535
