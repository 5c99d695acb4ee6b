version: 1
name: x86-avx512-vnni
description: x86-64 with AVX-512 and VNNI (Cascade Lake, Zen 4 and later)
backend: cpu
instruction_set: avx512
vector_bits: 512
vector_registers: 32
dot_product: vnni
workers: 8
cache_bytes: {l1: 32768, l2: 1048576}
toolchain:
  compiler: c++
  kernel_flags: [-mavx512f, -mavx512dq, -mavx512bw, -mavx512vl, -mfma, -mf16c]
