version: 1
name: arm-neoverse-n1
description: Arm Neoverse N1 (Graviton2, Ampere Altra)
backend: cpu
instruction_set: neon
vector_bits: 128
vector_registers: 32
dot_product: sdot
vector_pipes: 2
workers: 16
cache_bytes: {l1: 65536, l2: 1048576}
toolchain:
  compiler: aarch64-linux-gnu-g++
  kernel_flags: [-mtune=neoverse-n1, -fno-schedule-insns]
emulator: [qemu-aarch64, -cpu, neoverse-n1, -L, /usr/aarch64-linux-gnu]
