/*
** Crash and hang reporting where there are signals.
*/
#include "base.h"

#ifdef TH3_POSIX
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
  int number;
  const char *zWhy;
} th3signals[] = {
    {SIGSEGV, "SIGSEGV, a bad memory access or a stack overflow"},
    {SIGBUS, "SIGBUS, a misaligned or bad memory access"},
    {SIGILL, "SIGILL, an illegal instruction"},
    {SIGFPE, "SIGFPE, an arithmetic fault"},
    {SIGTRAP, "SIGTRAP, a trap"},
    {SIGABRT, "SIGABRT, from abort(), an assertion or a sanitizer"},
};

static struct {
  int isWatching;
  int timeout;
  volatile sig_atomic_t nQuietSecond; /* Alarms since the last progress */
  struct sigaction aSaved[TH3_COUNT(th3signals)];
  char stack[65536]; /* Handlers run here, so that they survive a stack overflow */
} th3watch;

static void th3die(const char *zWhy) {
  /* The crash may have damaged what printing needs. */
  signal(SIGALRM, SIG_DFL);
  alarm(5);
  th3crashed(zWhy);
  _exit(1);
}

static void th3onCrash(int number) {
  int i = 0;
  while (th3signals[i].number != number) i++;
  th3die(th3signals[i].zWhy);
}

static void th3onAlarm(int number) {
  (void)number;
  if (++th3watch.nQuietSecond > th3watch.timeout) th3die("a hang: it ran longer than --timeout");
  alarm(1);
}

/* A test that calls exit(0) must not look like a pass. */
static void th3onExit(void) {
  if (th3watch.isWatching) th3die("it called exit()");
}

static void th3catch(int number, void (*xHandler)(int), int flags) {
  struct sigaction action;
  memset(&action, 0, sizeof(action));
  action.sa_handler = xHandler;
  action.sa_flags = flags;
  sigaction(number, &action, 0);
}

void th3platformStart(int timeout) {
  stack_t stack;
  int i;
  if (sigaltstack(0, &stack) == 0 && (stack.ss_flags & SS_DISABLE)) {
    stack.ss_sp = th3watch.stack;
    stack.ss_size = sizeof(th3watch.stack);
    stack.ss_flags = 0;
    sigaltstack(&stack, 0);
  }
  for (i = 0; i < TH3_COUNT(th3signals); i++) {
    /* A sanitizer's handler says more than ours, and ends in abort(). */
    sigaction(th3signals[i].number, 0, &th3watch.aSaved[i]);
    if (th3watch.aSaved[i].sa_handler == SIG_DFL) {
      th3catch(th3signals[i].number, th3onCrash, (int)(SA_ONSTACK | SA_RESETHAND));
    }
  }
  th3watch.isWatching = 1;
  th3watch.timeout = timeout;
  atexit(th3onExit);
  if (timeout) {
    th3catch(SIGALRM, th3onAlarm, SA_RESTART | SA_NODEFER);
    alarm(1);
  }
}

void th3platformStop(void) {
  int i;
  if (th3watch.timeout) alarm(0);
  for (i = 0; i < TH3_COUNT(th3signals); i++) {
    sigaction(th3signals[i].number, &th3watch.aSaved[i], 0);
  }
  th3watch.isWatching = 0;
}

void th3platformProgress(void) { th3watch.nQuietSecond = 0; }

unsigned long th3platformProcess(void) { return (unsigned long)getpid(); }

#ifdef __GNUC__
/* Left alone, a sanitizer carries on or exits without naming the test. */
#define TH3_SANITIZER_OPTIONS(name)                                                                \
  const char *name(void);                                                                          \
  __attribute__((weak)) const char *name(void) { return "halt_on_error=1:abort_on_error=1"; }
TH3_SANITIZER_OPTIONS(__asan_default_options)
TH3_SANITIZER_OPTIONS(__msan_default_options)
TH3_SANITIZER_OPTIONS(__tsan_default_options)
TH3_SANITIZER_OPTIONS(__ubsan_default_options)
#endif

#endif
