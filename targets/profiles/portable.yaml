version: 1
name: portable
description: any processor that the C++ compiler builds for
backend: cpu
instruction_set: portable
vector_bits: 128
vector_registers: 16
workers: 4
cache_bytes: {l1: 32768, l2: 262144}
toolchain:
  compiler: c++
