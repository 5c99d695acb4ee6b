// A model of SpacemiT's `vmadot`, to be preloaded under an emulator that lacks it. The instruction
// traps, and the handler decodes it and works on the vector registers, which the emulator leaves as
// they are. So the very library that a K1 would load is what runs.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#ifdef __riscv

static void emulate(int signal, siginfo_t* info, void* context) {
  (void)signal;
  uint32_t word = 0;
  memcpy(&word, info->si_addr, sizeof word);
  const unsigned vd = word >> 7 & 31, vs1 = word >> 15 & 31, vs2 = word >> 20 & 31;
  unsigned long type = 0, length = 0;
  __asm__ volatile("csrr %0, 0xc21\ncsrr %1, 0xc20" : "=r"(type), "=r"(length));
  const int is_legal = (word & 0xfe00707f) == 0xe200302b && vd % 2 == 0 && vs1 / 2 != vd / 2 &&
                       vs2 / 2 != vd / 2 && (type & 0x3f) == 0 && length == 32;
  if (!is_legal) abort();
  int8_t registers[32][32];
  __asm__ volatile(
      "vs8r.v v0, (%0)\nvs8r.v v8, (%1)\nvs8r.v v16, (%2)\nvs8r.v v24, (%3)" ::"r"(registers[0]),
      "r"(registers[8]), "r"(registers[16]), "r"(registers[24])
      : "memory");
  uint32_t sums[16];
  memcpy(sums, &registers[0][0] + vd * sizeof registers[0], sizeof sums);
  for (int i = 0; i < 16; ++i) {
    for (int k = 0; k < 8; ++k)
      sums[i] += registers[vs1][i / 4 * 8 + k] * registers[vs2][i % 4 * 8 + k];
  }
  memcpy(&registers[0][0] + vd * sizeof registers[0], sums, sizeof sums);
  __asm__ volatile(
      "vl8r.v v0, (%0)\nvl8r.v v8, (%1)\nvl8r.v v16, (%2)\nvl8r.v v24, (%3)" ::"r"(registers[0]),
      "r"(registers[8]), "r"(registers[16]), "r"(registers[24])
      : "memory");
  ((ucontext_t*)context)->uc_mcontext.__gregs[REG_PC] += sizeof word;
}

__attribute__((constructor)) static void install(void) {
  const struct sigaction action = {.sa_sigaction = emulate, .sa_flags = SA_SIGINFO};
  sigaction(SIGILL, &action, NULL);
}

// The library's threads block all signals.
int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) {
  sigset_t others = *set;
  sigdelset(&others, SIGILL);
  return sigprocmask(how, &others, old);
}

FILE* fopen(const char* path, const char* mode) {
  static char core[] = "uarch\t\t: spacemit,x60\n";
  if (strcmp(path, "/proc/cpuinfo") == 0) return fmemopen(core, strlen(core), "r");
  return ((FILE * (*)(const char*, const char*)) dlsym(RTLD_NEXT, "fopen"))(path, mode);
}

#endif
