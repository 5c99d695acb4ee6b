version: 1
name: x86-avx2
description: x86-64 with AVX2, FMA and F16C (Haswell, Zen and later)
backend: cpu
instruction_set: avx2
vector_bits: 256
vector_registers: 16
workers: 8
cache_bytes: {l1: 32768, l2: 262144}
toolchain:
  compiler: c++
  kernel_flags: [-mavx2, -mfma, -mf16c]
