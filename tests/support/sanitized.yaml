# x86-avx2 under the sanitizers, whose runtime is in the program that loads the library.
version: 1
name: sanitized
backend: cpu
instruction_set: avx2
vector_bits: 256
vector_registers: 16
workers: 8
cache_bytes: {l1: 32768, l2: 524288}
toolchain:
  compiler: clang++-19
  flags: [-O1, -gline-tables-only, "-fsanitize=address,undefined", -fno-sanitize-recover=all,
          "-Wl,--warn-unresolved-symbols"]
  kernel_flags: [-mavx2, -mfma, -mf16c]
