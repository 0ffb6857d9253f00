/*
** A trap handler for a RISC-V core in machine mode. Picolibc supplies the start-up code.
*/
#include <unistd.h>

void th3crashed(const char *zWhy);

/* The low two bits of mtvec are its mode, so the handler must be aligned. */
__attribute__((aligned(4))) static void boardTrap(void) {
  th3crashed("a processor trap");
  _exit(1);
}

__attribute__((constructor)) static void boardCatchTraps(void) {
  __asm__ volatile(".option push\n.option arch, +zicsr\ncsrw mtvec, %0\n.option pop"
                   :
                   : "r"(boardTrap));
}
