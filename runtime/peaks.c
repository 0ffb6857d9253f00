/*
** --peaks: the most heap and stack that a module used.
**
** The free stack is painted before the module, and searched for what is left of the paint after it.
** That needs to know how far the stack goes, and that it grows downwards.
*/
#include "preflight.h"

#ifdef TH3_OMIT_PEAKS
void th3peaksBegin(th3state *p) {
  if (th3options.peaks) th3abandon(p, "--peaks needs what TH3_OMIT_PEAKS leaves out");
}

void th3peaksSay(th3state *p, size_t nHarnessByte) { (void)p, (void)nHarnessByte; }
#else

#define TH3_STACK_PAINT 0xc5

/* Left unpainted for the painter's own frame, so no smaller peak is ever reported. */
#define TH3_STACK_SPARED 256

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(memory_sanitizer)
#define TH3_STACK_IS_WATCHED 1
#endif
#endif

/* th3stackSize(top) is the number of bytes below that address that are free to paint, or 0. */
#if defined(TH3_STACK_IS_WATCHED) || defined(__SANITIZE_ADDRESS__) || defined(__wasm__)
#define th3stackSize(top) 0
#elif defined(TH3_STACK_SIZE)
#define th3stackSize(top) TH3_STACK_SIZE
#elif defined(TH3_POSIX) && !defined(TH3_NO_MAIN)
#define th3stackSize(top) (1024 * 1024L)
#elif defined(TH3_WEAK_SYMBOLS)
/* A linker script may put this at the stack's lowest address. */
extern char th3stackLimit[] __attribute__((weak));
#define th3stackSize(top) (th3stackLimit ? (top) - (size_t)th3stackLimit : 0)
#else
#define th3stackSize(top) 0
#endif

static struct {
  ptrdiff_t nHeldBefore; /* By SQLite, before the module opened anything */
  size_t top, bottom;    /* Addresses */
} th3peaks;

void th3peaksBegin(th3state *p) {
  volatile char here = 0;
  size_t at;
  (void)p;
  if (!th3options.peaks) return;
  th3peaks.nHeldBefore = th3allocator.nPeakByte = th3allocator.nByte;
  th3peaks.top = (size_t)&here;
  th3peaks.bottom = th3peaks.top - (size_t)th3stackSize(th3peaks.top);
  for (at = th3peaks.top - TH3_STACK_SPARED; at > th3peaks.bottom;) {
    *(volatile unsigned char *)--at = TH3_STACK_PAINT;
  }
}

void th3peaksSay(th3state *p, size_t nHarnessByte) {
  th3buffer stack = {0, 0, 0};
  size_t at = th3peaks.bottom;
  if (!th3options.peaks) return;
  while (at < th3peaks.top && *(volatile unsigned char *)at == TH3_STACK_PAINT) at++;
  th3bufferFormat(&stack,
                  th3peaks.top == th3peaks.bottom ? "not measured"
                  : at == th3peaks.bottom         ? "%lu or more"
                                                  : "%lu",
                  (unsigned long)(th3peaks.top - at));
  th3say(1, "Peak %s: heap %ld, harness %lu, stack %s", p->moduleId.z,
         (long)(th3allocator.nPeakByte - th3peaks.nHeldBefore), (unsigned long)nHarnessByte,
         stack.z);
  th3bufferFree(&stack);
}
#endif
