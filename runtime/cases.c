/*
** The life of a module and of its cases.
*/
#include "harness.h"

th3state th3self;

th3state *th3at(th3state *p, const char *zFile, int line) {
  p->zFile = zFile;
  p->line = line;
  return p;
}

TH3_SHARED const char *th3runningId(const th3state *p) { return th3bufferText(&p->now.id); }

int th3caseCounts(const th3state *p) {
  return p->mode == TH3_MODE_LIVE && p->caseSelection == TH3_SELECT_ALL;
}

void th3heartbeat(th3state *p) {
  int isCase = p->mode == TH3_MODE_LIVE && p->caseSelection != TH3_SELECT_NONE &&
               p->now.id.n > p->moduleId.n;
  th3platformProgress();
  th3platformTick();
  if (!th3options.records) return;
  th3record(isCase ? "case" : "at", "ssduu", p->now.id.z, p->faultId.z, p->line, th3total.nTest,
            th3platformMilliseconds());
}

/* Start the operations and the clock again and, with `reseeds`, the randomness from the id. */
static void th3caseSeed(th3state *p, int reseeds) {
  p->now.iOperation = 0;
  th3resetClock();
  if (!reseeds) return;
  p->now.seed = p->now.random = th3hash(th3options.seed, p->now.id.z, p->now.id.n);
  th3reseed(p->now.seed);
}

void th3checkStillFails(th3state *p, int hasFailed) {
  if (!TH3_HAS_OPTIONS || hasFailed || th3mustStop(p)) return;
  if (th3matchesAny(&th3options.expectFail, th3runningId(p))) {
    th3abandon(p, "passed, but --expect-fail says that it fails");
    p->isStopped = 0;
  }
}

void th3caseEnd(th3state *p) {
  if (p->mode == TH3_MODE_LIVE) {
    th3faultCaseEnds(p);
    if (p->now.id.n > p->moduleId.n && p->caseSelection == TH3_SELECT_ALL) {
      th3checkStillFails(p, p->caseFailed);
    }
    p->caseSelection = TH3_SELECT_ALL;
    p->caseFailed = 0;
  }
  th3bufferTruncate(&p->now.id, p->moduleId.n);
}

/* Add to the set of case names. Returns false if the name was in it. */
static int th3caseIsNew(th3state *p, th3u64 hash) {
  th3u64 *aSlot = TH3_ITEMS(&p->caseHashes, th3u64);
  int i, nSlot = TH3_LENGTH(&p->caseHashes, th3u64);
  if (p->nCaseHash * 2 >= nSlot) {
    th3buffer larger = {0, 0, 0};
    if (!th3bufferGrowZeroed(&larger, TH3_MAX(p->caseHashes.n * 2, 128))) return 1;
    p->caseHashes = larger;
    p->nCaseHash = 0;
    for (i = 0; i < nSlot; i++) {
      if (aSlot[i]) th3caseIsNew(p, aSlot[i]);
    }
    th3free(aSlot);
    return th3caseIsNew(p, hash);
  }
  for (i = (int)(hash >> 33) & (nSlot - 1); aSlot[i]; i = (i + 1) & (nSlot - 1)) {
    if (aSlot[i] == hash) return 0;
  }
  aSlot[i] = hash;
  p->nCaseHash++;
  return 1;
}

void th3caseBegin(th3state *p, const char *zCase) {
  th3bufferClear(&p->now.input);
  th3bufferClear(&p->now.result);
  th3bufferClear(&p->now.log);
  p->isLogCut = 0;
  /* Inside a fault loop the id is the loop's. */
  if (p->mode == TH3_MODE_TRIAL || p->mode == TH3_MODE_ATTEMPT) return;
  th3caseEnd(p);
  th3bufferAppendByte(&p->now.id, '.');
  th3bufferAppendText(&p->now.id, zCase);
  th3caseSeed(p, p->seesRandomness);
  if (p->mode != TH3_MODE_LIVE) return;
  p->caseSelection = th3selectCase(th3bufferText(&p->moduleId), th3runningId(p));
  th3heartbeat(p);
  if (p->caseSelection != TH3_SELECT_NONE) th3say(4, "Case %s", p->now.id.z);
  /* The generator has checked the names of a module that has no C. */
  if (p->pModule->aCall && !th3caseIsNew(p, p->now.seed)) {
    th3error(p, "an earlier case has this name");
  }
}

void th3testBegin(th3state *p, const char *zCase) {
  const char *z = zCase;
  while ((unsigned char)*z > ' ' && !strchr("@*?[]#", *z)) z++;
  if (*z || z == zCase) {
    th3caseEnd(p);
    th3error(p, "a case name cannot be empty or hold spaces, @ or glob characters: \"%s\"", zCase);
    zCase = "misnamed";
  }
  th3caseBegin(p, zCase);
}

void th3testSkip(th3state *p, const char *zReason) {
  if (p->mode != TH3_MODE_LIVE || p->isSkipped) return;
  p->isSkipped = 1;
  th3record("skip", "s", zReason);
  th3say(3, "Skip %s: %s", p->moduleId.z, zReason);
}

void th3testNotDone(th3state *p, const char *zReason) {
  if (!th3caseCounts(p)) return;
  th3total.aCount[TH3_COUNT_NOT_DONE]++;
  th3say(3, "Not done %s: %s", p->now.id.z, zReason);
}

void *th3scratch(th3state *p, int nByte) {
  void *pNew = th3alloc((size_t)nByte);
  void **ppSlot = pNew ? (void **)th3bufferGrow(&p->scratch, (int)sizeof(void *)) : 0;
  if (ppSlot) return *ppSlot = pNew;
  th3free(pNew);
  th3mustStop(p);
  return 0;
}

const char *th3format(th3state *p, const char *zFormat, ...) {
  th3buffer *pOut = &p->aFormatted[p->iFormatted++ % TH3_FORMAT_SLOTS];
  va_list ap;
  char *z;
  p->iFormatted %= TH3_FORMAT_SLOTS;
  th3hide();
  va_start(ap, zFormat);
  z = sqlite3_vmprintf(zFormat, ap);
  va_end(ap);
  if (!z) th3error(p, "th3format() got no memory from SQLite");
  th3bufferSet(pOut, z ? z : "");
  sqlite3_free(z);
  th3unhide();
  return th3bufferText(pOut);
}

int th3random(th3state *p, int limit) { return th3below(&p->now.random, limit); }

static void th3moduleFree(th3state *p) {
  int i;

  for (i = 0; i < TH3_FORMAT_SLOTS; i++) th3bufferFree(&p->aFormatted[i]);
  for (i = 0; i < TH3_CONNECTIONS; i++) th3bufferFree(&p->aConnection[i].file);
  th3bufferFreeWithItems(&p->scratch);
  th3bufferFree(&p->message);
  th3bufferFree(&p->caseHashes);
  th3bufferFree(&p->argument);
  th3bufferFree(&p->now.input);
  th3bufferFree(&p->now.result);
  th3bufferFree(&p->now.log);
  th3bufferFree(&p->now.null);
  th3imageFree(&p->pendingFile);
}

void th3moduleRun(th3state *p, const th3cursor *pStop) {
  th3cursor cursor = {0, 0};
  th3holdings before;
  unsigned long nTestBefore = th3total.nTest;
  int slot;
  p->nCaseHash = p->iFormatted = p->moduleFailed = p->caseFailed = p->lookasideOff = 0;
  p->now.columnNames = p->now.iDb = p->now.isInputSpent = 0;
  th3bufferSet(&p->now.null, "nil");
  th3caseSeed(p, 1);
  th3holdingsGet(&before);
  th3vdbeCoverageModuleBegins();
  p->seesRandomness = th3faultModuleBegins(p) || p->pModule->aCall || p->pModule->mayCallRandom;
  cursor.pChunk = p->pModule->aScript;
  th3scriptRun(p, &cursor, pStop, TH3_OP_END);

  th3caseEnd(p);
  th3at(p, p->pModule->zFile, p->pModule->line);
  th3heartbeat(p);
  for (slot = 0; slot < TH3_WATCH_SLOTS; slot++) th3layerWatch((th3watchSlot)slot, 0, 0);
  th3dbCloseAll(p);
  th3faultModuleEnds(p);
  for (slot = 0; slot < TH3_ADDON_SLOTS; slot++) {
    if (p->apAddon[slot]) p->apAddon[slot]->xOnEnd(p);
    p->apAddon[slot] = 0;
  }
  th3vdbeCoverageModuleEnds();
  th3libraryResetGlobals();
  th3namesDeleteAll(1);
  /* After th3restart(), SQLite's own needs differ from what they were. */
  if (!th3holdingsCheck(p, th3libraryIsSpoiled ? &th3libraryHoldings : &before)) {
    th3libraryIsSpoiled = 1;
  }
  if (p->moduleSelection == TH3_SELECT_ALL && !p->isSkipped) th3checkStillFails(p, p->moduleFailed);
  if (!th3mustStop(p) && !p->moduleFailed && th3total.nTest == nTestBefore &&
      p->moduleSelection == TH3_SELECT_ALL && !th3options.skip.n) {
    th3testSkip(p, "it made no check");
  }
  th3moduleFree(p);
}
