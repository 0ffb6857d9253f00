/*
** Start-up code for a Cortex-M3 with newlib and semihosting. It goes with cortex-m3.ld.
*/
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From the linker script. */
extern char boardDataImage[], boardDataStart[], boardDataEnd[], boardBssStart[], boardBssEnd[];
extern char boardHeapStart[], boardHeapEnd[], boardStackTop[], th3stackLimit[];

int main(int argc, char **argv);
void th3crashed(const char *zWhy);
void initialise_monitor_handles(void);
void boardReset(void);
void boardReportFault(const char *pStack);
void *_sbrk(ptrdiff_t nByte);

static size_t boardDistance(const char *pFrom, const char *pTo) {
  return (size_t)pTo - (size_t)pFrom;
}

/* Have the memory protection unit forbid the 64 KiB below the stack. */
static void boardGuardStack(void) {
  volatile size_t *aMpu = (volatile size_t *)0xe000ed90;
  aMpu[3] = ((size_t)th3stackLimit - 0x10000) | 0x10; /* RBAR: the base of region 0 */
  aMpu[4] = 15 << 1 | 1;                              /* RASR: 2^16 bytes, no access, on */
  aMpu[1] = 5;                                        /* CTRL: on, with all else allowed */
}

void boardReset(void) {
  static char *azNone[1];
  boardGuardStack();
  memcpy(boardDataStart, boardDataImage, boardDistance(boardDataStart, boardDataEnd));
  memset(boardBssStart, 0, boardDistance(boardBssStart, boardBssEnd));
  initialise_monitor_handles();
  /* The log is flushed line by line, so nothing is left for exit() to do. */
  _exit(main(0, azNone));
}

/* Newlib's own would put the heap wherever the debugger says, and below the stack pointer. */
void *_sbrk(ptrdiff_t nByte) {
  static char *pBreak = boardHeapStart;
  if (nByte > 0 && (size_t)nByte > boardDistance(pBreak, boardHeapEnd)) {
    errno = ENOMEM;
    return (void *)-1;
  }
  pBreak += nByte;
  return pBreak - nByte;
}

__attribute__((used)) void boardReportFault(const char *pStack) {
  th3crashed((size_t)pStack < (size_t)th3stackLimit ? "a stack overflow" : "a hard fault");
  _exit(1);
}

/* Starts the stack afresh, as the fault may be that it is full. */
__attribute__((naked)) static void boardFault(void) {
  __asm__("mov r0, sp\n"
          "movw r1, #:lower16:boardStackTop\n"
          "movt r1, #:upper16:boardStackTop\n"
          "mov sp, r1\n"
          "b boardReportFault");
}

/* The faults that can be told apart are all disabled at reset, so each arrives as a hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
  char *pStack;
  void (*aHandler[3])(void);
} boardVectors = {boardStackTop, {boardReset, boardFault, boardFault}};
