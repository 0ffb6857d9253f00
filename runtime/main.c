/*
** The program: each selected module under each configuration, then the verdict.
**
** A unit of work is one module under one configuration. Units are numbered in the order in which
** they run. Given --records, the program runs some of them and leaves the verdict to `th3gen make`.
*/
#include "preflight.h"

#define TH3_RECORD_VERSION 1

/* What has become of a module so far, in any configuration. */
#define TH3_WAS_SKIPPED 1
#define TH3_HAS_RUN 2

static struct {
  int nModule, nConfig;
  int firstUnit; /* After --start-after */
  unsigned char *aFate;
} th3plan;

static int th3firstUnitOf(const th3config *pConfig) {
  return (int)(pConfig - th3theSuite.aConfig) * th3plan.nModule;
}

static void th3enterUnit(th3state *p, int iConfig, int iModule) {
  p->pConfig = th3theSuite.aConfig + iConfig;
  p->pModule = th3theSuite.aModule + iModule;
  th3bufferSetFormat(&p->moduleId, "%s.%s", p->pConfig->zName, p->pModule->zName);
  th3bufferCopy(&p->now.id, &p->moduleId);
  th3at(p, p->pModule->zFile, p->pModule->line);
}

/* Errors now belong to the configuration or, if there is none, to the run. */
static void th3leaveUnit(th3state *p, const th3config *pConfig) {
  p->pModule = 0;
  p->isStopped = p->isSkipped = p->hasLeaked = th3outOfMemory = 0;
  p->caseSelection = TH3_SELECT_ALL;
  th3bufferFree(&p->moduleId);
  th3bufferFree(&p->now.id);
  th3bufferFree(&p->faultId);
  if (pConfig) th3bufferSet(&p->now.id, pConfig->zName);
  th3at(p, pConfig ? pConfig->zFile : 0, 0);
}

/*
** True if the options select any of the unit. *pStop is then where its script may stop, or has no
** chunk. With `list`, the selected ids are printed.
*/
static int th3scanUnit(th3state *p, th3cursor *pStop, int list) {
  const char *zModuleId = th3bufferText(&p->moduleId);
  th3buffer id = {0, 0, 0}, name = {0, 0, 0};
  th3cursor cursor = {0, 0}, step;
  int isSelected, mayStop, nCase = 0;
  th3op op;
  pStop->pChunk = 0;
  p->moduleSelection = TH3_HAS_OPTIONS ? th3selectModule(zModuleId) : TH3_SELECT_ALL;
  if (!TH3_HAS_OPTIONS) return 1;
  if (p->moduleSelection == TH3_SELECT_NONE) return 0;
  if (p->moduleSelection == TH3_SELECT_ALL && !th3options.skip.n && !list) return 1;
  if (p->moduleSelection == TH3_SELECT_PART && !th3selectMayReach(zModuleId)) return 0;
  isSelected = p->pModule->computesNames;
  mayStop = !isSelected;
  cursor.pChunk = p->pModule->aScript;
  for (step = cursor; step.pChunk && (op = th3scriptRead(&cursor, 0, 0)) != 0; step = cursor) {
    th3cursor here = step;
    if (op != TH3_OP_CASE && op != TH3_OP_DECLARE) continue;
    nCase++;
    th3scriptRead(&step, 0, &name);
    if (th3selectCase(zModuleId, th3bufferSetFormat(&id, "%s.%s", zModuleId, name.z)) !=
        TH3_SELECT_NONE) {
      if (list) th3say(0, "%s", id.z);
      if (op == TH3_OP_DECLARE) mayStop = 0;
      isSelected = 1;
      pStop->pChunk = 0;
    } else if (op == TH3_OP_CASE && !pStop->pChunk) {
      *pStop = here;
    }
  }
  if (!mayStop) pStop->pChunk = 0;
  if (nCase == 0 && p->moduleSelection == TH3_SELECT_ALL) isSelected = 1;
  if (list && isSelected && (nCase == 0 || p->pModule->computesNames)) th3say(0, "%s", zModuleId);
  th3bufferFree(&id);
  th3bufferFree(&name);
  return isSelected;
}

static int th3isOurUnit(int iConfig, int iModule) {
  int iUnit = iConfig * th3plan.nModule + iModule;
  return iUnit >= TH3_MAX(th3plan.firstUnit, th3options.firstUnit) && iUnit < th3options.endUnit &&
         (iConfig + iModule) % th3options.nShard == th3options.iShard - 1;
}

/* True if the module's header has this word among its conditions. */
static int th3moduleSays(const th3module *pModule, const char *zWord) {
  return th3hasWord(pModule->zCondition, zWord, (int)strlen(zWord));
}

/* True if the module is the program's only one, or an --only pattern ends with its name. */
static int th3isAskedFor(const th3module *pModule) {
  int i, isNamed = th3plan.nModule == 1;
  for (i = 0; i < TH3_LENGTH(&th3options.only, const char *); i++) {
    isNamed |= th3endsWith(TH3_ITEMS(&th3options.only, const char *)[i], pModule->zName);
  }
  return isNamed;
}

/* The reason, if the module cannot run under the configuration in force. */
static void th3findObstacle(const th3state *p, th3buffer *pWhy) {
  const th3module *pModule = p->pModule;
  unsigned long heapSize = p->pConfig->heapSize;
  int n;
  const char *zUnmet = th3propertyUnmet(pModule->zCondition, &n);
#ifdef TH3_HEAP_SIZE
  if (!heapSize) heapSize = TH3_HEAP_SIZE;
#endif
  if (pModule->zCompiledOut) {
    th3bufferSet(pWhy, pModule->zCompiledOut);
  } else if (TH3_HAS_PORT && th3moduleSays(pModule, "ON_REQUEST") && !th3isAskedFor(pModule)) {
    th3bufferSet(pWhy, "runs only alone, or when --only names it");
  } else if (TH3_HAS_OTHER_STORAGE && th3moduleSays(pModule, "!EXCLUSIVE") &&
             !th3property(&th3self, "!NO_LOCKS !EXCLUSIVE_LOCKS")) {
    th3bufferSet(pWhy, "needs locks that connections can share");
  } else if (zUnmet) {
    th3bufferFormat(pWhy, *zUnmet == '!' ? "cannot run with %.*s" : "needs %.*s",
                    n - (*zUnmet == '!'), zUnmet + (*zUnmet == '!'));
  } else if (heapSize && heapSize / 1024 < pModule->minimumKiB) {
    th3bufferFormat(pWhy, "needs a heap of %luK", pModule->minimumKiB);
  }
}

/* Run or skip the unit that has been entered. Returns the harness memory that it took. */
static size_t th3runUnit(th3state *p, const th3cursor *pStop, const char *zConfigSkip) {
  int iModule = (int)(p->pModule - th3theSuite.aModule);
  th3tally before = th3total;
  th3buffer why = {0, 0, 0};
  size_t nMemory = 0;
  int i;
  th3record("unit", "dssu", th3firstUnitOf(p->pConfig) + iModule, p->pModule->zName,
            p->pModule->zFile, th3platformMilliseconds());
  th3heartbeat(p);
  th3memoryPeak();
  if (zConfigSkip) {
    p->isSkipped = 1;
    th3record("skip", "s", zConfigSkip);
  } else if (th3findObstacle(p, &why), why.n) {
    th3testSkip(p, why.z);
  } else {
    th3say(3, "Begin %s", p->moduleId.z);
    p->caseSelection = p->moduleSelection == TH3_SELECT_ALL ? TH3_SELECT_ALL : TH3_SELECT_NONE;
    th3peaksBegin(p);
    th3moduleRun(p, pStop->pChunk ? pStop : 0);
    th3portCalling(0);
    nMemory = th3memoryPeak();
    th3peaksSay(p, nMemory);
    th3say(3, "End %s", p->moduleId.z);
  }
  if (th3plan.aFate && p->isSkipped) th3plan.aFate[iModule] |= TH3_WAS_SKIPPED;
  if (th3plan.aFate && th3total.nTest > before.nTest) th3plan.aFate[iModule] |= TH3_HAS_RUN;
  for (i = 0; i < TH3_COUNTERS; i++) {
    unsigned long n = th3total.aCount[i] - before.aCount[i];
    if (n && th3options.records) th3record("count", "dsu", i, th3counterLabel(i), n);
  }
  th3record("done", "uuu", th3total.nTest, th3platformMilliseconds(), (unsigned long)nMemory);
  th3bufferFree(&why);
  return nMemory;
}

static int th3mustStopRun(void) { return th3options.failFast && th3total.nError > 0; }

/* Start the configuration, or start SQLite again. Returns as th3libraryStart() does. */
static int th3prepareConfig(th3state *p, const th3config *pConfig, int isFirst, th3buffer *pWhy) {
  unsigned long nError = th3total.nError;
  int rc;
  th3leaveUnit(p, pConfig);
  th3platformProgress();
  if (isFirst) {
    th3record("config", "ssd", pConfig->zName, pConfig->zFile, th3firstUnitOf(pConfig));
    th3say(2, "Config-begin %s.", pConfig->zName);
    rc = th3configStart(p, pWhy);
  } else {
    th3libraryStop();
    th3bufferFree(pWhy);
    rc = th3libraryStart(p, 0, pWhy);
  }
  th3preflightEnds();
  if (th3mustStop(p)) return SQLITE_ABORT;
  if (rc == SQLITE_NOTFOUND) {
    th3say(2, "Skip %s: %s", pConfig->zName, pWhy->z);
  } else if (rc != SQLITE_OK && th3total.nError == nError) {
    th3error(p, "%s", pWhy->z);
  }
  return rc;
}

/* Returns true if the configuration had any selected unit. */
static int th3runConfig(th3state *p, int iConfig) {
  const th3config *pConfig = th3theSuite.aConfig + iConfig;
  th3buffer why = {0, 0, 0};
  size_t nMemory = 0;
  int iModule, hasBegun = 0, isVerified = 1, rc = SQLITE_OK;
  for (iModule = 0; iModule < th3plan.nModule && !th3mustStopRun(); iModule++) {
    th3cursor stop;
    size_t nUnitMemory;
    if (!th3isOurUnit(iConfig, iModule)) continue;
    th3leaveUnit(p, pConfig);
    th3enterUnit(p, iConfig, iModule);
    if (!th3scanUnit(p, &stop, th3options.list) || th3options.list) continue;
    if (!hasBegun || (rc == SQLITE_OK && th3libraryIsSpoiled)) {
      rc = th3prepareConfig(p, pConfig, !hasBegun, &why);
      hasBegun = 1;
      if (rc == TH3_UNVERIFIED) isVerified = 0, rc = SQLITE_OK;
      if (rc != SQLITE_OK && rc != SQLITE_NOTFOUND) break;
      th3leaveUnit(p, pConfig);
      th3enterUnit(p, iConfig, iModule);
    }
    /* The modules that call the port directly can say why it failed. */
    if (!isVerified && !(TH3_HAS_PORT && th3moduleSays(p->pModule, "DIRECT"))) continue;
    nUnitMemory = th3runUnit(p, &stop, rc == SQLITE_OK ? 0 : th3bufferText(&why));
    nMemory = TH3_MAX(nMemory, nUnitMemory);
  }
  th3leaveUnit(p, pConfig);
  th3libraryStop();
  if (hasBegun && !th3options.records) {
    th3say(2, "Config-end %s. TH3 memory used: %lu", pConfig->zName, (unsigned long)nMemory);
  }
  th3bufferFree(&why);
  return hasBegun;
}

/* True if the options select a unit in any shard. Also finds where --start-after points. */
static int th3survey(th3state *p) {
  const char *zAfter = th3options.zStartAfter;
  int iUnit, nUnit = th3plan.nConfig * th3plan.nModule;
  int isAnySelected = 0;
  th3cursor stop;
  for (iUnit = 0; iUnit < nUnit && (zAfter || !isAnySelected); iUnit++) {
    th3enterUnit(p, iUnit / th3plan.nModule, iUnit % th3plan.nModule);
    if (!isAnySelected) isAnySelected = th3scanUnit(p, &stop, 0);
    if (zAfter && (strcmp(zAfter, p->pConfig->zName) == 0 ||
                   (th3startsWith(zAfter, th3bufferText(&p->moduleId)) &&
                    strchr(".@", zAfter[p->moduleId.n])))) {
      th3plan.firstUnit = iUnit + 1;
    }
  }
  th3leaveUnit(p, 0);
  return isAnySelected;
}

static const char *th3byteOrder(void) {
  const int one = 1;
  return *(const char *)&one ? "little-endian" : "big-endian";
}

static void th3sayHeader(th3state *p) {
  const char *zHeader = SQLITE_SOURCE_ID, *zLibrary = sqlite3_sourceid(), *zOption;
  size_t nSame = strlen(zHeader) - 4;
  int i;
  th3say(1, "With SQLite %s %s", SQLITE_VERSION, zHeader);
  for (i = 0; (zOption = th3compileOption(i)) != 0; i++) th3say(1, "-DSQLITE_%s", zOption);
  if (strcmp(zHeader, zLibrary) == 0) return;
  if (strncmp(zHeader, zLibrary, nSame) == 0 && th3glob("alt[12]", zLibrary + nSame)) {
    th3say(1, "Note: the library's source has been edited; its id is %s", zLibrary);
  } else {
    th3error(p, "sqlite3.h is not from the library under test, which is %s %s",
             sqlite3_libversion(), zLibrary);
  }
}

/* What must happen somewhere in the whole run, for `th3gen make` to check. */
static void th3recordDemands(int isNarrowed) {
  int i;
  for (i = 0; i < th3plan.nConfig; i++) {
    const th3config *pConfig = th3theSuite.aConfig + i;
    if (pConfig->isUsers) th3record("must-run", "ssd", pConfig->zName, pConfig->zFile, !isNarrowed);
  }
  for (i = 0; i < TH3_FAULT_KINDS; i++) {
    if (th3options.faultsNamed & (1 << i)) th3record("must-strike", "ds", i, th3faultNames[i]);
  }
}

static void th3sayVerdict(th3state *p, const th3buffer *pIdleConfigs, int isAnySelected,
                          unsigned long milliseconds) {
  int i, nNeverRun = 0, isWhole = th3options.nShard == 1 && !th3mustStopRun();
  int isEmpty = th3total.nTest == 0 && th3total.nError == 0;
#ifndef TH3_OMIT_OPTIONS
  th3options.failFast = 0;
#endif
  for (i = 0; isWhole && !isEmpty && i < TH3_LENGTH(pIdleConfigs, int); i++) {
    th3leaveUnit(p, th3theSuite.aConfig + TH3_ITEMS(pIdleConfigs, int)[i]);
    th3error(p, "no test ran under this configuration");
  }
  th3leaveUnit(p, 0);
  for (i = 0; isWhole && !isEmpty && i < TH3_FAULT_KINDS; i++) {
    if ((th3options.faultsNamed & (1 << i)) && th3total.aCount[TH3_COUNT_FAULTS + i] == 0) {
      th3error(p, "no %s fault ever struck", th3faultNames[i]);
    }
  }
  if (isEmpty && (isWhole || !isAnySelected)) th3error(p, "no test ran");
  th3vdbeCoverageSay();
  for (i = 0; i < TH3_COUNTERS; i++) {
    if (th3total.aCount[i]) th3say(1, "%s: %lu", th3counterLabel(i), th3total.aCount[i]);
  }
  for (i = 0; th3plan.aFate && i < th3plan.nModule; i++) {
    if (th3plan.aFate[i] == TH3_WAS_SKIPPED) nNeverRun++;
  }
  if (nNeverRun) th3say(1, "Modules that no configuration ran: %d", nNeverRun);
  th3say(1, "th3: %lu errors out of %lu tests in %lu.%03d seconds. %d-bit %s", th3total.nError,
         th3total.nTest, milliseconds / 1000, (int)(milliseconds % 1000), (int)sizeof(void *) * 8,
         th3byteOrder());
  th3say(1, "th3: SQLite %s %s", SQLITE_VERSION, SQLITE_SOURCE_ID);
}

static int th3runSuite(th3state *p) {
  unsigned long start = th3platformMilliseconds();
  int isNarrowed = th3options.only.n || th3options.skip.n || th3options.zStartAfter;
  int i, isAnySelected = th3survey(p);
  th3buffer idleConfigs = {0, 0, 0};
  if (th3options.zStartAfter && th3plan.firstUnit == 0) {
    th3error(p, "--start-after %s names no module of this program", th3options.zStartAfter);
    return 2;
  }
  th3record("hello", "dsssddddd", TH3_RECORD_VERSION, SQLITE_VERSION, SQLITE_SOURCE_ID,
            th3byteOrder(), (int)sizeof(void *) * 8, th3options.verbosity, th3options.iShard,
            th3options.nShard, isAnySelected);
  th3recordDemands(isNarrowed);
  if (!th3options.list) th3sayHeader(p);
  for (i = 0; i < th3plan.nConfig && !th3mustStopRun(); i++) {
    unsigned long nBefore = th3total.nTest + th3total.nError;
    if ((th3runConfig(p, i) || !isNarrowed) && th3theSuite.aConfig[i].isUsers &&
        th3total.nTest + th3total.nError == nBefore) {
      th3bufferAppend(&idleConfigs, &i, (int)sizeof(i));
    }
  }
  th3leaveUnit(p, 0);
  if (!th3options.records && !th3options.list) {
    th3sayVerdict(p, &idleConfigs, isAnySelected, th3platformMilliseconds() - start);
  }
  th3record("bye", "");
  th3bufferFree(&idleConfigs);
  return th3total.nError > 0;
}

int th3main(int argc, char **argv) {
  th3state *p = &th3self;
  int status = th3optionsParse(argc, argv);
  memset(&th3total, 0, sizeof(th3total));
  memset(&th3plan, 0, sizeof(th3plan));
  while (th3theSuite.aModule[th3plan.nModule].zName) th3plan.nModule++;
  while (th3theSuite.aConfig[th3plan.nConfig].zName) th3plan.nConfig++;
  th3plan.aFate = (unsigned char *)th3alloc((size_t)th3plan.nModule);
  if (status == 0 && th3mustStop(p)) status = 1;
  if (status == 0) {
    th3platformStart(th3options.timeout);
    status = th3runSuite(p);
    th3platformStop();
  }
  th3leaveUnit(p, 0);
  th3free(th3plan.aFate);
  th3propertiesFree();
  th3optionsFree();
  return TH3_MAX(status, 0);
}

#ifndef TH3_NO_MAIN
int main(int argc, char **argv) { return th3main(argc, argv); }
#endif
