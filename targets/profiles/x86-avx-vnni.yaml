version: 1
name: x86-avx-vnni
description: x86-64 with AVX2 and AVX-VNNI (Alder Lake, Zen 5 and later)
backend: cpu
instruction_set: avx2
vector_bits: 256
vector_registers: 16
dot_product: vnni
workers: 8
cache_bytes: {l1: 32768, l2: 1048576}
toolchain:
  compiler: c++
  kernel_flags: [-mavx2, -mfma, -mf16c]
