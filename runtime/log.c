/*
** The log. Only errors start with a space, and no text from a test can start a line of its own.
** Nothing here needs memory, so that it still works after a crash or when there is none left.
*/
#include "harness.h"

th3tally th3total;

const char *th3counterLabel(int counter) {
  static const char zLabels[] = "Fault points tried, oom\0"
                                "Fault points tried, ioerr\0"
                                "Fault points tried, full\0"
                                "Fault points tried, crash\0"
                                "Fault points tried, interrupt\0"
                                "Fault loops cut to a sample by --fault-limit\0"
                                "Cases passed over by --nofault\0"
                                "Fault loops without integrity and content checks\0"
                                "Power losses not simulated\0"
                                "Checks not done\0"
                                "Known failures";
  return th3skipStrings(zLabels, counter);
}

/* A longer value is shown from just before the place that matters. */
#define TH3_DETAIL_BYTES 1000
#define TH3_DETAIL_LINES 20

static struct {
  char z[128];
  int n;
  int isKnown; /* The last error was expected */
} th3out;

static void th3drain(void) {
  if (th3out.n) th3platformWrite(th3out.z, th3out.n);
  th3out.n = 0;
}

static void th3put(int c) {
  if (th3out.n == (int)sizeof(th3out.z)) th3drain();
  th3out.z[th3out.n++] = (char)c;
}

static void th3putOctal(int c) {
  int shift;
  th3put('\\');
  for (shift = 6; shift >= 0; shift -= 3) th3put('0' + (c >> shift & 7));
}

/* A null pArg is for people. Otherwise the text is a field of a record, which reads back exactly. */
static void th3putText(void *pArg, const char *z, int n) {
  int i;
  for (i = 0; i < n; i++) {
    int c = (unsigned char)z[i];
    if (pArg ? c < ' ' || c == '\\' : c < ' ' && c != '\t') {
      th3putOctal(c);
    } else {
      th3put(c);
    }
  }
}

static void th3putFormat(void *pArg, const char *zFormat, ...) {
  va_list ap;
  va_start(ap, zFormat);
  th3formatTo(th3putText, pArg, zFormat, ap);
  va_end(ap);
}

static void th3recordBegin(const char *zTag) {
  th3put('\036');
  th3putFormat(0, "%s", zTag);
}

static int th3lineBegin(int level) {
  if (th3options.verbosity < level) return 0;
  if (th3options.records) th3recordBegin("line\t");
  return 1;
}

static void th3lineEnd(void) {
  th3put('\n');
  th3drain();
  th3platformFlush();
  th3platformTick();
}

void th3say(int level, const char *zFormat, ...) {
  va_list ap;
  if (!th3lineBegin(level)) return;
  va_start(ap, zFormat);
  th3formatTo(th3putText, 0, zFormat, ap);
  va_end(ap);
  th3lineEnd();
}

void th3record(const char *zTag, const char *zTypes, ...) {
  va_list ap;
  if (!th3options.records) return;
  th3recordBegin(zTag);
  va_start(ap, zTypes);
  for (; *zTypes; zTypes++) {
    th3put('\t');
    if (*zTypes == 's') {
      th3putFormat(&th3out, "%s", va_arg(ap, const char *));
    } else if (*zTypes == 'b') {
      int n = va_arg(ap, int);
      th3putText(&th3out, va_arg(ap, const char *), n);
    } else {
      th3putFormat(&th3out, "%lld",
                   *zTypes == 'l'   ? va_arg(ap, th3i64)
                   : *zTypes == 'u' ? (th3i64)va_arg(ap, unsigned long)
                                    : va_arg(ap, int));
    }
  }
  va_end(ap);
  th3lineEnd();
}

/* The arguments are read twice, and C89 cannot copy them, so callers pass them twice. */
static void th3errorWrite(const th3state *p, const char *zFormat, va_list forRecord,
                          va_list forLine) {
  const char *zId = p->now.id.n ? p->now.id.z : "th3", *zFault = p->faultId.z;
  if (th3out.isKnown) {
    th3total.aCount[TH3_COUNT_KNOWN]++;
  } else {
    th3total.nError++;
  }
  if (th3options.records) {
    th3recordBegin(th3out.isKnown ? "known\t" : "fail\t");
    th3putFormat(&th3out, "%s%s", zId, zFault);
    th3put('\t');
    th3putFormat(&th3out, "%s", p->zFile);
    th3putFormat(0, "\t%d\t", p->line);
    th3formatTo(th3putText, &th3out, zFormat, forRecord);
    th3lineEnd();
  }
  if (!th3lineBegin(th3out.isKnown ? 3 : 1)) return;
  th3putFormat(0, th3out.isKnown ? "Known failure: " : " ");
  if (p->zFile) th3putFormat(0, p->line ? "%s:%d: " : "%s: ", p->zFile, p->line);
  th3putFormat(0, "%s%s: ", zId, zFault);
  th3formatTo(th3putText, 0, zFormat, forLine);
  th3lineEnd();
}

#define TH3_ERROR_WRITE(p, zFormat)                                                                \
  do {                                                                                             \
    va_list forRecord, forLine;                                                                    \
    va_start(forRecord, zFormat);                                                                  \
    va_start(forLine, zFormat);                                                                    \
    th3errorWrite(p, zFormat, forRecord, forLine);                                                 \
    va_end(forLine);                                                                               \
    va_end(forRecord);                                                                             \
  } while (0)

static int th3isKnownFailure(th3state *p) {
  const th3buffer *pPatterns = &th3options.expectFail;
  return pPatterns->n && p->moduleId.n &&
         (th3matchesAny(pPatterns, p->moduleId.z) || th3matchesAny(pPatterns, th3runningId(p)) ||
          th3matchesFault(pPatterns, p));
}

/* Set a breakpoint here to stop at each error. */
void th3breakpoint(void);
void th3breakpoint(void) {
  static volatile int nHit;
  nHit++;
}

int th3error(th3state *p, const char *zFormat, ...) {
  if (th3mustStop(p) || p->mode == TH3_MODE_REPLAY) return 0;
  if (p->mode == TH3_MODE_LIVE) {
    if (p->caseSelection != TH3_SELECT_ALL) return 0;
  } else if (p->attemptFailed++ || p->mode == TH3_MODE_TRIAL) {
    return 0;
  }
  p->caseFailed = p->moduleFailed = 1;
  th3out.isKnown = th3isKnownFailure(p);
  TH3_ERROR_WRITE(p, zFormat);
  th3breakpoint();
  return 1;
}

void th3abandon(th3state *p, const char *zFormat, ...) {
  th3out.isKnown = 0;
  p->isStopped = 1;
  TH3_ERROR_WRITE(p, zFormat);
}

int th3mustStop(th3state *p) {
  if (th3outOfMemory && !p->isStopped) {
#ifdef TH3_HEAP_SIZE
    th3abandon(p, "the harness ran out of its own memory: raise TH3_HEAP_SIZE");
#else
    th3abandon(p, "the harness ran out of its own memory");
#endif
  }
  return p->isStopped || (th3options.failFast && th3total.nError > 0);
}

void th3crashed(const char *zWhy) {
  /* Finish a line that the crash cut short. */
  if (th3out.n) th3lineEnd();
  th3abandon(&th3self, th3self.zCall ? "crashed: %s, in %s" : "crashed: %s", zWhy, th3self.zCall);
  th3record("crashed", "u", th3total.nTest);
}

static int th3isContinuation(const char *z, int n, int i) {
  return i < n && ((unsigned char)z[i] & 0xc0) == 0x80;
}

static void th3detailLine(const char *zLabel, const char *z, int n, int iFocus) {
  int start = n > TH3_DETAIL_BYTES ? TH3_MAX(0, iFocus - TH3_DETAIL_BYTES / 5) : 0;
  int end = start + TH3_MIN(n - start, TH3_DETAIL_BYTES);
  while (start > 0 && th3isContinuation(z, n, start)) start++;
  while (end > start && th3isContinuation(z, n, end)) end--;
  th3say(th3out.isKnown ? 3 : 1, "%s%s:%.*s%s%.*s%s", th3out.isKnown ? "\t" : " ", zLabel,
         TH3_MAX(1, 9 - (int)strlen(zLabel)), "         ", start ? "..." : "",
         TH3_MAX(0, end - start), z + start, end < n ? "..." : "");
}

TH3_SHARED void th3errorDetail(const char *zLabel, const char *z, int n, int iFocus) {
  th3record("detail", "sb", zLabel, n, z);
  th3detailLine(zLabel, z, n, iFocus);
}

void th3errorDifference(const char *zExpected, int nExpected, const char *zGot, int nGot) {
  int iFocus = th3firstDifference(zExpected, nExpected, zGot, nGot);
  th3errorDetail("expected", zExpected, nExpected, iFocus);
  th3errorDetail("got", zGot, nGot, iFocus);
}

void th3errorLines(const char *zLabel, const char *z, int n, int iFocus) {
  int start = TH3_MIN(iFocus, n), nLine = 0;
  th3record("detail", "sb", zLabel, n, z);
  while (start > 0 && (z[start - 1] != '\n' || ++nLine < TH3_DETAIL_LINES / 4)) start--;
  if (start > 0) th3detailLine(zLabel, "...", 3, 0);
  for (nLine = 0; start <= n && nLine < TH3_DETAIL_LINES; nLine++) {
    int end = start;
    while (end < n && z[end] != '\n') end++;
    th3detailLine(zLabel, z + start, end - start, iFocus <= end ? iFocus - start : 0);
    start = end + 1;
  }
  if (start <= n) th3detailLine(zLabel, "...", 3, 0);
}

void th3print(th3state *p, const char *zText) {
  if (!th3caseCounts(p)) return;
  while (*zText) {
    int n = (int)strcspn(zText, "\n");
    th3say(3, "\t%.*s", n, zText);
    zText += n + (zText[n] != 0);
  }
}
