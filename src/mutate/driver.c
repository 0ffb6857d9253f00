/*
** The main() of a program under `th3gen mutate`, for Linux. Given `--mutant JOB`, it patches its own
** code and then runs units, each in a child under caps, until one does not pass. Given anything
** else, it is the ordinary test program.
**
** JOB holds numbers: the patch's distance from th3mutantAnchor, its length and its bytes; then for
** each unit its index, the microseconds that it may take, and the KiB of memory. Each unit that is
** run gives a line of output: how it ended, and the microseconds and KiB that it took.
*/
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TICK_MICROSECONDS 10000L
#define LARGEST_FILE (16L << 20)

/* Not 0, so that a mutant that merely exits does not pass. */
#define PASSED 77

int th3main(int argc, char **argv);

/* From SQLite's assembly. The probes have a byte for each way of each branch, or none at all. */
extern unsigned char th3mutantAnchor[], th3mutantProbes[];
extern const int th3mutantProbeCount;

static void die(const char *zWhat) {
  perror(zWhat);
  _exit(2);
}

static void patch(FILE *pJob) {
  long distance, nByte, i;
  unsigned byte;
  size_t at, page = (size_t)sysconf(_SC_PAGESIZE);
  if (fscanf(pJob, "%ld %ld", &distance, &nByte) != 2) die("the job has no patch");
  if (nByte == 0) return;
  at = (size_t)th3mutantAnchor + (size_t)distance;
  if (mprotect((void *)(at - at % page), at % page + (size_t)nByte,
               PROT_READ | PROT_WRITE | PROT_EXEC)) {
    die("cannot patch the program (--reassemble does not need to)");
  }
  for (i = 0; i < nByte; i++) {
    if (fscanf(pJob, "%u", &byte) != 1) die("the job's patch is cut short");
    ((unsigned char *)at)[i] = (unsigned char)byte;
  }
}

static void saveProbes(long iUnit) {
  char zName[32];
  FILE *pFile;
  sprintf(zName, "probes-%ld", iUnit);
  pFile = fopen(zName, "wb");
  if (!pFile || !fwrite(th3mutantProbes, (size_t)th3mutantProbeCount, 1, pFile) || fclose(pFile)) {
    die(zName);
  }
}

static void runUnit(long iUnit) {
  static char aWord[][48] = {"prog", "", "--records", "--fail-fast", "--timeout=0", "--scratch=."};
  char *azWord[sizeof(aWord) / sizeof(aWord[0]) + 1] = {0};
  int n;
  sprintf(aWord[1], "--units=%ld-%ld", iUnit, iUnit + 1);
  for (n = 0; n < (int)(sizeof(aWord) / sizeof(aWord[0])); n++) azWord[n] = aWord[n];
  if (th3main(n, azWord)) _exit(1);
  if (th3mutantProbeCount) saveProbes(iUnit);
  _exit(PASSED);
}

typedef struct usage {
  long running; /* Microseconds on a processor */
  long asleep;  /* Microseconds blocked. Waiting for a processor is neither, so load cannot kill. */
  long kib;
} usage;

/* The fields of a "stat" file in /proc from the state on, read into z; or "" if it has gone. */
static const char *readStat(const char *zPath, char *z, int nByte) {
  FILE *pFile = fopen(zPath, "r");
  const char *zEndOfName = pFile && fgets(z, nByte, pFile) ? strrchr(z, ')') : 0;
  if (pFile) fclose(pFile);
  return zEndOfName ? zEndOfName + 2 : "";
}

/* True if no thread of the child is running, or waiting for a processor or for a page. */
static int isAsleep(pid_t child) {
  char z[1024];
  glob_t threads;
  size_t i;
  int isAwake = 0;
  sprintf(z, "/proc/%ld/task/*/stat", (long)child);
  if (glob(z, GLOB_NOSORT, 0, &threads)) return 0;
  for (i = 0; i < threads.gl_pathc; i++) {
    char state = *readStat(threads.gl_pathv[i], z, (int)sizeof(z));
    isAwake |= state == 'R' || state == 'D';
  }
  globfree(&threads);
  return !isAwake;
}

/* Bring *pUsage up to date, one tick later. */
static void observe(pid_t child, usage *pUsage) {
  char zPath[64], z[1024];
  long user, kernel, pages, running;
  sprintf(zPath, "/proc/%ld/stat", (long)child);
  if (sscanf(readStat(zPath, z, (int)sizeof(z)),
             "%*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %ld %ld"
             " %*s %*s %*s %*s %*s %*s %*s %*s %ld",
             &user, &kernel, &pages) != 3) {
    die(zPath);
  }
  running = (user + kernel) * (1000000 / sysconf(_SC_CLK_TCK));
  if (running == pUsage->running && isAsleep(child)) pUsage->asleep += TICK_MICROSECONDS;
  pUsage->running = running;
  pUsage->kib = pages * (sysconf(_SC_PAGESIZE) / 1024);
}

/* Wait for the child, killing it at a cap. Returns how it ended. */
static const char *watch(pid_t child, const sigset_t *pExit, long microseconds, long kib,
                         usage *pUsage) {
  static const struct timespec tick = {0, TICK_MICROSECONDS * 1000};
  const char *zCap = 0;
  struct rusage used;
  int status;
  pid_t ended;
  while ((ended = wait4(child, &status, zCap ? 0 : WNOHANG, &used)) == 0) {
    if (sigtimedwait(pExit, 0, &tick) > 0) continue;
    observe(child, pUsage);
    if (pUsage->running + pUsage->asleep > microseconds) zCap = "time";
    if (pUsage->kib > kib) zCap = "memory";
    if (zCap) kill(child, SIGKILL);
  }
  if (ended < 0) die("wait4");
  pUsage->running = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 +
                    used.ru_utime.tv_usec + used.ru_stime.tv_usec;
  pUsage->kib = used.ru_maxrss;
  if (WIFEXITED(status)) return WEXITSTATUS(status) == PASSED ? "passed" : "error";
  return zCap ? zCap : "error";
}

static int runJob(const char *zJob) {
  static const struct rlimit noCore = {0, 0}, smallFiles = {LARGEST_FILE, LARGEST_FILE};
  FILE *pJob = fopen(zJob, "r");
  int report = dup(STDOUT_FILENO);
  const char *zEnd = "passed";
  long iUnit, microseconds, kib;
  sigset_t childExit, before;
  if (!pJob || report < 0 || !freopen("/dev/null", "w", stdout)) die(zJob);
  patch(pJob);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &noCore);
  sigemptyset(&childExit);
  sigaddset(&childExit, SIGCHLD);
  sigprocmask(SIG_BLOCK, &childExit, &before);
  while (*zEnd == 'p' && fscanf(pJob, "%ld %ld %ld", &iUnit, &microseconds, &kib) == 3) {
    usage used = {0, 0, 0};
    pid_t child = fork();
    if (child < 0) die("fork");
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      setrlimit(RLIMIT_FSIZE, &smallFiles);
      sigprocmask(SIG_SETMASK, &before, 0);
      close(report);
      close(fileno(pJob));
      dup2(STDOUT_FILENO, STDERR_FILENO);
      runUnit(iUnit);
    }
    zEnd = watch(child, &childExit, microseconds, kib, &used);
    dprintf(report, "%s %ld %ld\n", zEnd, used.running + used.asleep, used.kib);
  }
  fclose(pJob);
  return 0;
}

int main(int argc, char **argv) {
  return argc == 3 && strcmp(argv[1], "--mutant") == 0 ? runJob(argv[2]) : th3main(argc, argv);
}
