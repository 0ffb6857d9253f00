/*
** Coverage of the branches in SQLite's bytecode, in a build with SQLITE_VDBE_COVERAGE.
**
** A point is a line of sqlite3.c that codes a branch instruction. It is reached once that has gone
** every way that it can. SQLite tells of a point only when it runs, so the program alone never
** knows that it has seen them all: `th3gen make` finds the rest in the source.
*/
#include "harness.h"

#ifdef TH3_OMIT_VDBE_COVERAGE

void th3vdbeCoverageModuleBegins(void) {
  if (th3property(&th3self, "VDBE_COVERAGE")) {
    th3abandon(&th3self, "this SQLite has VDBE_COVERAGE, which TH3_OMIT_VDBE_COVERAGE leaves out");
  }
}
void th3vdbeCoverageModuleEnds(void) {}
void th3vdbeCoverageSay(void) {}

#else

#define TH3_VDBE_SLOTS 8192 /* Many times the points that SQLite has */
#define TH3_VDBE_ALL_WAYS 7

typedef struct th3vdbePoint {
  unsigned line;          /* 0 in a free slot */
  unsigned char ways;     /* A bit for each way that it has gone, or cannot go */
  unsigned char waysTold; /* Those that a record has told of */
} th3vdbePoint;

static th3vdbePoint *th3vdbePoints;

static void th3vdbeOnBranch(void *pUnused, unsigned line, unsigned char ways, unsigned char nWay) {
  unsigned i;
  (void)pUnused;
#if SQLITE_VERSION_NUMBER < 3025000
  ways = (unsigned char)(1 << ways | (nWay == 2 ? 4 : 0));
#endif
  (void)nWay;
  th3lock();
  for (i = 0; line && i < TH3_VDBE_SLOTS; i++) {
    th3vdbePoint *pPoint = th3vdbePoints + (line + i) % TH3_VDBE_SLOTS;
    if (pPoint->line && pPoint->line != line) continue;
    pPoint->line = line;
    pPoint->ways |= ways & TH3_VDBE_ALL_WAYS;
    break;
  }
  th3unlock();
}

void th3vdbeCoverageModuleBegins(void) {
  if (th3vdbePoints || !th3property(&th3self, "VDBE_COVERAGE")) return;
  th3vdbePoints = (th3vdbePoint *)th3alloc(TH3_VDBE_SLOTS * sizeof(th3vdbePoint));
  if (th3vdbePoints)
    sqlite3_test_control(SQLITE_TESTCTRL_VDBE_COVERAGE, th3vdbeOnBranch, (void *)0);
}

void th3vdbeCoverageModuleEnds(void) {
  int i;
  for (i = 0; th3vdbePoints && i < TH3_VDBE_SLOTS; i++) {
    th3vdbePoint *pPoint = th3vdbePoints + i;
    if (pPoint->ways == pPoint->waysTold) continue;
    pPoint->waysTold = pPoint->ways;
    th3record("note", "sdd", "vdbe", (int)pPoint->line, pPoint->ways);
  }
}

void th3vdbeCoverageSay(void) {
  int i, nSeen = 0, nReached = 0;
  if (!th3vdbePoints) return;
  for (i = 0; i < TH3_VDBE_SLOTS; i++) {
    nSeen += th3vdbePoints[i].line != 0;
    nReached += th3vdbePoints[i].ways == TH3_VDBE_ALL_WAYS;
  }
  th3say(1, "%d of at least %d VDBE coverage points reached", nReached, nSeen);
  sqlite3_test_control(SQLITE_TESTCTRL_VDBE_COVERAGE,
                       (void (*)(void *, unsigned, unsigned char, unsigned char))0, (void *)0);
  th3free(th3vdbePoints);
  th3vdbePoints = 0;
}

#endif
