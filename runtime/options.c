/*
** The program's command line, and the options baked into it.
*/
#include "harness.h"

const char *const th3faultNames[TH3_FAULT_KINDS] = {"oom", "ioerr", "full", "crash", "interrupt"};

#ifdef TH3_OMIT_OPTIONS
int th3optionsParse(int argc, char **argv) {
  (void)argv;
  if (argc < 2 && !th3bakedOptions[0]) return 0;
  th3say(0, " th3: run options, and `th3gen make`, need what TH3_OMIT_OPTIONS leaves out");
  return 2;
}

const char *th3optionHint(const char *zKey, int i) {
  (void)zKey, (void)i;
  return 0;
}

void th3optionsFree(void) {}
#else

th3runOptions th3options;

static const char *const th3help[] = {
    "Runs SQLite tests. Errors are the lines that start with a space.",
    "--only PATTERN, --skip PATTERN  globs over test ids, CONFIG.MODULE.CASE",
    "--start-after ID                go on with the module after this test's",
    "--expect-fail PATTERN           known failures; a pass is an error",
    "--shard I/N                     run part I of N",
    "--fault KINDS                   oom, ioerr, full, crash, interrupt or all",
    "--fault-limit N                 at most N points a case and kind",
    "--save FOLDER                   keep the files that each failed fault left",
    "--verbosity 0-4, --fail-fast, --seed N, --list, --peaks, --timeout SECONDS"};

/* Read a number from low to high that is followed by the character `end`. Returns -1 if not. */
static th3i64 th3optionNumber(const char **pz, th3i64 low, th3i64 high, char end) {
  th3i64 value = th3parseNumber(pz);
  if (value < low || value > high || **pz != end) return -1;
  ++*pz;
  return value;
}

static int th3optionInt(const char *z, int low, int high, int *pValue) {
  *pValue = (int)th3optionNumber(&z, low, high, 0);
  return *pValue >= 0;
}

static int th3optionFaults(const char *z) {
  for (;;) {
    size_t n = strcspn(z, ",");
    int i = 0;
    while (i < TH3_FAULT_KINDS && (strncmp(z, th3faultNames[i], n) || th3faultNames[i][n])) i++;
    if (i < TH3_FAULT_KINDS) {
      th3options.faults |= 1 << i;
      th3options.faultsNamed |= 1 << i;
    } else if (n == 3 && th3startsWith(z, "all")) {
      th3options.faults = TH3_FAULT_ALL;
    } else {
      return 0;
    }
    if (!z[n]) return 1;
    z += n + 1;
  }
}

/*
** Apply an option that takes a value. Returns 1, 0 for a bad value, or -1 for an unknown name.
** *pBaked has a bit for each list that holds only baked patterns, which the command line replaces.
*/
static int th3optionSet(const char *zName, const char *z, unsigned *pBaked) {
  static const struct {
    const char *zName;
    th3buffer *pPatterns;
  } aList[] = {{"only", &th3options.only},
               {"skip", &th3options.skip},
               {"pair", &th3options.pair},
               {"hint", &th3options.hints},
               {"expect-fail", &th3options.expectFail}};
  const int largest = 0x7fffffff;
  th3runOptions *o = &th3options;
  int i;
  for (i = 0; i < TH3_COUNT(aList); i++) {
    if (strcmp(zName, aList[i].zName) != 0) continue;
    if (*pBaked & (1u << i)) th3bufferTruncate(aList[i].pPatterns, 0);
    *pBaked &= ~(1u << i);
    th3bufferAppend(aList[i].pPatterns, &z, (int)sizeof(z));
    return *z != 0;
  }
  if (strcmp(zName, "start-after") == 0) return *(o->zStartAfter = z) != 0;
  if (strcmp(zName, "save") == 0) return *(o->zSave = z) != 0;
  if (strcmp(zName, "scratch") == 0) return *(o->zScratch = z) != 0;
  if (strcmp(zName, "fault") == 0) return th3optionFaults(z);
  if (strcmp(zName, "fault-limit") == 0) return th3optionInt(z, 1, largest, &o->faultLimit);
  if (strcmp(zName, "verbosity") == 0) return th3optionInt(z, 0, 4, &o->verbosity);
  if (strcmp(zName, "timeout") == 0) return th3optionInt(z, 0, largest - 1, &o->timeout);
  if (strcmp(zName, "seed") == 0) {
    th3i64 seed = th3parseNumber(&z);
    o->seed = (th3u64)seed;
    return seed >= 0 && !*z;
  }
  if (strcmp(zName, "shard") == 0) {
    o->iShard = (int)th3optionNumber(&z, 1, largest, '/');
    return o->iShard > 0 && th3optionInt(z, o->iShard, largest, &o->nShard);
  }
  if (strcmp(zName, "units") == 0) {
    o->firstUnit = (long)th3optionNumber(&z, 0, largest, '-');
    return o->firstUnit >= 0 && (o->endUnit = (long)th3optionNumber(&z, 0, largest, 0)) >= 0;
  }
  return -1;
}

static int th3optionRefuse(const char *zProblem, const char *zWord, const char *zValue) {
  th3options.verbosity = 1;
  th3say(1, " th3: %s %s %s (see --help)", zProblem, zWord, zValue);
  return 2;
}

static int th3optionsApply(int nWord, const char *const *azWord, unsigned baked) {
  int i, j;
  for (i = 0; i < nWord; i++) {
    const char *zWord = azWord[i], *zValue = strchr(zWord, '=');
    size_t n = zValue ? (size_t)(zValue++ - zWord) : strlen(zWord);
    char zName[16];
    int outcome;
    if (strcmp(zWord, "--fail-fast") == 0) {
      th3options.failFast = 1;
    } else if (strcmp(zWord, "--list") == 0) {
      th3options.list = 1;
    } else if (strcmp(zWord, "--peaks") == 0) {
      th3options.peaks = 1;
    } else if (strcmp(zWord, "--records") == 0) {
      th3options.records = 1;
    } else if (strcmp(zWord, "--help") == 0 || strcmp(zWord, "-h") == 0) {
      for (j = 0; j < TH3_COUNT(th3help); j++) th3say(0, "%s", th3help[j]);
      return -1;
    } else {
      if (!th3startsWith(zWord, "--") || n - 2 >= sizeof(zName)) {
        return th3optionRefuse("unknown option", zWord, "");
      }
      memcpy(zName, zWord + 2, n - 2);
      zName[n - 2] = 0;
      if (!zValue) zValue = ++i < nWord ? azWord[i] : "";
      outcome = th3optionSet(zName, zValue, &baked);
      if (outcome < 0) return th3optionRefuse("unknown option", zWord, "");
      if (!outcome) return th3optionRefuse("missing or bad value:", zWord, zWord[n] ? "" : zValue);
    }
  }
  return 0;
}

int th3optionsParse(int argc, char **argv) {
  int nBaked = 0, status;
  memset(&th3options, 0, sizeof(th3options));
  th3options.iShard = th3options.nShard = 1;
  th3options.verbosity = TH3_VERBOSITY;
  th3options.timeout = 300;
  th3options.endUnit = 0x7fffffff;
  while (th3bakedOptions[nBaked]) nBaked++;
  status = th3optionsApply(nBaked, th3bakedOptions, 0);
  if (status || argc < 2) return status;
  return th3optionsApply(argc - 1, (const char *const *)(argv + 1), ~0u);
}

const char *th3optionHint(const char *zKey, int i) {
  size_t n = strlen(zKey);
  int j;
  for (j = 0; j < TH3_LENGTH(&th3options.hints, const char *); j++) {
    const char *zHint = TH3_ITEMS(&th3options.hints, const char *)[j];
    if (th3startsWith(zHint, zKey) && zHint[n] == '=' && i-- == 0) return zHint + n + 1;
  }
  return 0;
}

void th3optionsFree(void) {
  th3bufferFree(&th3options.hints);
  th3bufferFree(&th3options.only);
  th3bufferFree(&th3options.skip);
  th3bufferFree(&th3options.pair);
  th3bufferFree(&th3options.expectFail);
}
#endif
