/*
** Firmware for an MPS2 AN385 board that runs the tests: no stdio, no malloc, no operating system.
*/
#include <stdint.h>
#include <string.h>

#define UART ((volatile uint32_t *)0x40004000)    /* Data, state, control, interrupts, divider */
#define SYSTICK ((volatile uint32_t *)0xe000e010) /* Control, reload */
#define AIRCR (*(volatile uint32_t *)0xe000ed0c)
#define TICKS_PER_MILLISECOND 25000
#define WATCHDOG_MILLISECONDS 60000

int th3main(int argc, char **argv);
void th3crashed(const char *zWhy);

extern char boardDataImage[], boardDataStart[], boardDataEnd[], boardBssStart[], boardBssEnd[];
extern char boardStackTop[];

static volatile unsigned long now, lastFed;

/* TH3_OUTPUT */
void boardWrite(const char *z, int n) {
  for (int i = 0; i < n; i++) {
    if (z[i] == '\n') boardWrite("\r", 1);
    while (UART[1] & 1) continue;
    UART[0] = (unsigned char)z[i];
  }
}

/* TH3_CLOCK */
unsigned long boardMilliseconds(void) { return now; }

/* TH3_TICK */
void boardFeedWatchdog(void) { lastFed = now; }

static void boardRestart(void) {
  AIRCR = 0x05fa0004;
  for (;;) continue;
}

static void boardFault(void) {
  th3crashed("a hard fault");
  boardRestart();
}

static void boardTick(void) {
  if (++now - lastFed < WATCHDOG_MILLISECONDS) return;
  th3crashed("the watchdog fired");
  boardRestart();
}

void boardReset(void) {
  memcpy(boardDataStart, boardDataImage, (uintptr_t)boardDataEnd - (uintptr_t)boardDataStart);
  memset(boardBssStart, 0, (uintptr_t)boardBssEnd - (uintptr_t)boardBssStart);
  UART[4] = 217; /* 115200 baud */
  UART[2] = 1;
  SYSTICK[1] = TICKS_PER_MILLISECOND - 1;
  SYSTICK[0] = 7;
  th3main(0, 0);
  boardRestart();
}

__attribute__((section(".vectors"), used)) static const struct {
  char *pStack;
  void (*aHandler[15])(void);
} boardVectors = {boardStackTop, {boardReset, boardFault, boardFault, [14] = boardTick}};
