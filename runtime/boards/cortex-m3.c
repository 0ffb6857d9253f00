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
extern char boardHeapStart[], boardHeapEnd[], boardStackTop[];

int main(int argc, char **argv);
void th3crashed(const char *zWhy);
void initialise_monitor_handles(void);
void boardReset(void);
void *_sbrk(ptrdiff_t nByte);

static size_t boardDistance(const char *pFrom, const char *pTo) {
  return (size_t)pTo - (size_t)pFrom;
}

void boardReset(void) {
  static char *azNone[1];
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

static void boardFault(void) {
  th3crashed("a hard fault");
  _exit(1);
}

/* The faults that can be told apart are all disabled at reset, so each arrives as a hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
  char *pStack;
  void (*aHandler[3])(void);
} boardVectors = {boardStackTop, {boardReset, boardFault, boardFault}};
