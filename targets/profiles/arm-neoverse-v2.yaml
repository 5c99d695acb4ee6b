version: 1
name: arm-neoverse-v2
description: Arm Neoverse V2 (Grace, Graviton4, Axion)
backend: cpu
instruction_set: neon
vector_bits: 128
vector_registers: 32
dot_product: i8mm
vector_pipes: 4
workers: 16
cache_bytes: {l1: 65536, l2: 2097152}
toolchain:
  compiler: aarch64-linux-gnu-g++
  kernel_flags: [-mtune=neoverse-v1, -fno-schedule-insns]  # GCC 12 knows the V1, which has the same pipes.
emulator: [qemu-aarch64, -cpu, max, -L, /usr/aarch64-linux-gnu]
