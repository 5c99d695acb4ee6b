version: 1
name: arm-cortex-a76
description: Arm Cortex-A76 (Raspberry Pi 5, RK3588)
backend: cpu
instruction_set: neon
vector_bits: 128
vector_registers: 32
dot_product: sdot
vector_pipes: 2
workers: 4
cache_bytes: {l1: 65536, l2: 524288}
toolchain:
  compiler: aarch64-linux-gnu-g++
  kernel_flags: [-mtune=cortex-a76, -fno-schedule-insns]
emulator: [qemu-aarch64, -cpu, cortex-a76, -L, /usr/aarch64-linux-gnu]
