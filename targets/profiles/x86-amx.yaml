version: 1
name: x86-amx
description: x86-64 with AVX-512 and AMX (Sapphire Rapids and later)
backend: cpu
instruction_set: avx512
vector_bits: 512
vector_registers: 32
dot_product: amx
workers: 8
cache_bytes: {l1: 49152, l2: 2097152}
toolchain:
  compiler: c++
  kernel_flags: [-mavx512f, -mavx512dq, -mavx512bw, -mavx512vl, -mfma, -mf16c]
