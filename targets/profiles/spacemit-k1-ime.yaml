version: 1
name: spacemit-k1-ime
description: SpacemiT K1, the four X60 cores that have its matrix extension
backend: cpu
instruction_set: rvv
vector_bits: 256
vector_registers: 32
register_group: 2
dot_product: vmadot
vector_pipes: 1
workers: 4
cache_bytes: {l1: 32768, l2: 131072}  # Four cores share 512 KB.
toolchain:
  compiler: riscv64-linux-gnu-g++
  kernel_compiler: clang++-19
  kernel_flags: [--target=riscv64-linux-gnu, -march=rv64gcv_zvl256b, -mrvv-vector-bits=256]
emulator: [qemu-riscv64, -cpu, "rv64,v=true,vlen=256,vext_spec=v1.0", -L, /usr/riscv64-linux-gnu]
