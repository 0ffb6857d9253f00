/*
** Output, time and locking, from the compile-time switches or else the C library.
*/
#include "base.h"

#ifdef TH3_OUTPUT
void TH3_OUTPUT(const char *z, int n);
void th3platformWrite(const char *z, int n) { TH3_OUTPUT(z, n); }
void th3platformFlush(void) {}
#else
#include <stdio.h>
#include <time.h>
void th3platformWrite(const char *z, int n) { fwrite(z, 1, (size_t)n, stdout); }
void th3platformFlush(void) { fflush(stdout); }
#endif

#if defined(TH3_CLOCK)
unsigned long TH3_CLOCK(void);
unsigned long th3platformMilliseconds(void) { return TH3_CLOCK(); }
#elif defined(TH3_OUTPUT)
unsigned long th3platformMilliseconds(void) { return 0; }
#elif defined(TH3_POSIX) || (defined(__wasi__) && defined(CLOCK_MONOTONIC))
unsigned long th3platformMilliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (unsigned long)now.tv_sec * 1000 + (unsigned long)now.tv_nsec / 1000000;
}
#else
unsigned long th3platformMilliseconds(void) {
  return (unsigned long)((th3u64)clock() * 1000 / CLOCKS_PER_SEC);
}
#endif

#ifdef TH3_TICK
void TH3_TICK(void);
void th3platformTick(void) { TH3_TICK(); }
#else
void th3platformTick(void) {}
#endif

#if defined(TH3_LOCK) && defined(TH3_UNLOCK)
void TH3_LOCK(void);
void TH3_UNLOCK(void);
void th3lock(void) { TH3_LOCK(); }
void th3unlock(void) { TH3_UNLOCK(); }
#elif defined(__GNUC__) && (defined(__unix__) || defined(__APPLE__) || defined(_WIN32))
static int th3locked;
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 232
#include <sys/single_threaded.h>
#define TH3_HAS_ONE_THREAD __libc_single_threaded
#else
#define TH3_HAS_ONE_THREAD 0
#endif
void th3lock(void) {
  if (TH3_HAS_ONE_THREAD) return;
  while (__sync_lock_test_and_set(&th3locked, 1)) {
#ifdef TH3_POSIX
    static const struct timespec moment = {0, 1000};
    nanosleep(&moment, 0);
#endif
  }
}
void th3unlock(void) { __sync_lock_release(&th3locked); }
#else
void th3lock(void) {}
void th3unlock(void) {}
#endif

#ifndef TH3_POSIX
void th3platformStart(int timeout) { (void)timeout; }
void th3platformStop(void) {}
void th3platformProgress(void) {}
unsigned long th3platformProcess(void) { return 0; }
#endif
