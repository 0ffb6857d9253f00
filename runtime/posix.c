/*
** Crash and hang reporting where there are signals, and copies of the process for fault loops.
*/
#include "base.h"

#ifdef TH3_POSIX
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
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

/* The exit code once a crash has been reported. */
#define TH3_CRASHED 1

static void th3die(const char *zWhy) {
  /* The crash may have damaged what printing needs. */
  signal(SIGALRM, SIG_DFL);
  alarm(5);
  th3crashed(zWhy);
  _exit(TH3_CRASHED);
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

#ifdef TH3_FORK
static struct {
  pid_t child; /* 0 in the child */
  int pipe;
} th3fork;

int th3forkBegin(void) {
  int aEnd[2];
  if (pipe(aEnd) != 0) return TH3_FORK_FAILED;
  th3platformFlush();
  th3fork.child = fork();
  th3fork.pipe = aEnd[th3fork.child == 0];
  close(aEnd[th3fork.child != 0]);
  if (th3fork.child < 0) {
    close(th3fork.pipe);
    return TH3_FORK_FAILED;
  }
  /* The watchdog goes to whichever of the two is at work. */
  if (th3watch.timeout) alarm(th3fork.child == 0);
  return th3fork.child == 0 ? TH3_FORK_CHILD : TH3_FORK_PARENT;
}

static int th3forkWait(void) {
  int status = 0;
  close(th3fork.pipe);
  while (waitpid(th3fork.child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

void th3forkCarry(void *pData, int n) {
  char *z = (char *)pData;
  while (n > 0) {
    ssize_t nDone =
        th3fork.child ? read(th3fork.pipe, z, (size_t)n) : write(th3fork.pipe, z, (size_t)n);
    if (nDone > 0) {
      z += nDone;
      n -= (int)nDone;
    } else if (nDone == 0 || errno != EINTR) {
      int status = th3fork.child ? th3forkWait() : 0;
      if (!th3fork.child || (WIFEXITED(status) && WEXITSTATUS(status) == TH3_CRASHED))
        _exit(TH3_CRASHED);
      th3die("its process was killed, or called _exit()");
    }
  }
}

void th3forkEnd(void) {
  if (th3fork.child == 0) _exit(0);
  th3forkWait();
  th3platformProgress();
  if (th3watch.timeout) alarm(1);
}
#endif

#ifdef __GNUC__
/* Left alone, a sanitizer carries on or exits without naming the test. */
#define TH3_SANITIZER_OPTIONS(name)                                                                \
  const char *name(void);                                                                          \
  __attribute__((weak)) const char *name(void) { return "halt_on_error=1:abort_on_error=1"; }
TH3_SANITIZER_OPTIONS(__asan_default_options)
TH3_SANITIZER_OPTIONS(__msan_default_options)
TH3_SANITIZER_OPTIONS(__tsan_default_options)
TH3_SANITIZER_OPTIONS(__ubsan_default_options)

/* SQLite's sorter shares two hints with its workers and takes no lock: bDone and typeMask. */
__attribute__((weak)) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) {
  return "race_top:vdbeSorterFlushThread\nrace_top:vdbeIncrPopulateThread\n"
         "race_top:vdbePmaReaderBgIncrInit\nrace_top:vdbeSorterGetCompare\nrace_top:"
         "vdbeSorterSort\n";
}
#endif

#endif
