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

static const char th3help[] =
    "Runs SQLite tests. Errors are the lines that start with a space.\0"
    "--only GLOB, --skip GLOB: by test id, CONFIG.MODULE.CASE\0"
    "--start-after ID: go on with the next module\0"
    "--expect-fail GLOB: known failures; a pass is an error\0"
    "--fault KINDS: oom, ioerr, full, crash, interrupt or all\0"
    "--fault-limit N: points a case and kind\0"
    "--save FOLDER: keep what failed faults left\0"
    "--shard I/N, --verbosity 0-4, --fail-fast, --seed N, --list, --peaks, --timeout SECONDS\0";

/* Read a number of at least `low` that is followed by the character `end`. Returns true if it is. */
static TH3_SHARED int th3optionNumber(const char **pz, int *pValue, int low, char end) {
  th3i64 value = th3parseNumber(pz);
  *pValue = (int)value;
  return value >= low && value <= 0x7fffffff && *(*pz)++ == end;
}

static int th3optionFaults(const char *z) {
  for (;;) {
    int i = 0, n = (int)strcspn(z, ",");
    while (i < TH3_FAULT_KINDS && !th3equalsPart(th3faultNames[i], z, n)) i++;
    if (i < TH3_FAULT_KINDS) {
      th3options.faults |= 1 << i;
      th3options.faultsNamed |= 1 << i;
    } else if (th3equalsPart("all", z, n)) {
      th3options.faults = TH3_FAULT_ALL;
    } else {
      return 0;
    }
    if (!z[n]) return 1;
    z += n + 1;
  }
}

/* First those that add to a list, then the others that take a value. */
typedef enum th3option {
  TH3_OPTION_ONLY,
  TH3_OPTION_SKIP,
  TH3_OPTION_PAIR,
  TH3_OPTION_HINT,
  TH3_OPTION_EXPECT_FAIL,
  TH3_OPTION_START_AFTER,
  TH3_OPTION_SAVE,
  TH3_OPTION_SCRATCH,
  TH3_OPTION_FAULT,
  TH3_OPTION_FAULT_LIMIT,
  TH3_OPTION_VERBOSITY,
  TH3_OPTION_TIMEOUT,
  TH3_OPTION_SEED,
  TH3_OPTION_SHARD,
  TH3_OPTION_UNITS,
  TH3_OPTION_FAIL_FAST,
  TH3_OPTION_LIST,
  TH3_OPTION_PEAKS,
  TH3_OPTION_RECORDS,
  TH3_OPTION_HELP,
  TH3_OPTION_UNKNOWN
} th3option;

/* The option that the first n bytes of a word name. */
static th3option th3optionNamed(const char *zWord, int n) {
  static const char zNames[] = "only\0skip\0pair\0hint\0expect-fail\0start-after\0save\0scratch\0"
                               "fault\0fault-limit\0verbosity\0timeout\0seed\0shard\0units\0"
                               "fail-fast\0list\0peaks\0records\0help";
  int i = 0;
  if (strcmp(zWord, "-h") == 0) return TH3_OPTION_HELP;
  if (!th3startsWith(zWord, "--")) return TH3_OPTION_UNKNOWN;
  while (i < TH3_OPTION_UNKNOWN && !th3equalsPart(th3skipStrings(zNames, i), zWord + 2, n - 2)) i++;
  return i >= TH3_OPTION_FAIL_FAST && zWord[n] ? TH3_OPTION_UNKNOWN : (th3option)i;
}

static th3buffer *const th3optionLists[] = {&th3options.only, &th3options.skip, &th3options.pair,
                                            &th3options.hints, &th3options.expectFail};

/*
** Apply an option, and return false for a bad value. *pBaked has a bit for each list that holds only
** baked patterns, which the command line replaces.
*/
static int th3optionSet(th3option option, const char *z, unsigned *pBaked) {
  th3runOptions *o = &th3options;
  switch (option) {
  case TH3_OPTION_START_AFTER: o->zStartAfter = z; break;
  case TH3_OPTION_SAVE: o->zSave = z; break;
  case TH3_OPTION_SCRATCH: o->zScratch = z; break;
  case TH3_OPTION_FAULT: return th3optionFaults(z);
  case TH3_OPTION_FAULT_LIMIT: return th3optionNumber(&z, &o->faultLimit, 1, 0);
  case TH3_OPTION_VERBOSITY: return th3optionNumber(&z, &o->verbosity, 0, 0) && o->verbosity <= 4;
  case TH3_OPTION_TIMEOUT: return th3optionNumber(&z, &o->timeout, 0, 0) && o->timeout < 0x7fffffff;
  case TH3_OPTION_SEED: o->seed = (th3u64)th3parseNumber(&z); return !(o->seed >> 63) && !*z;
  case TH3_OPTION_SHARD:
    return th3optionNumber(&z, &o->iShard, 1, '/') && th3optionNumber(&z, &o->nShard, o->iShard, 0);
  case TH3_OPTION_UNITS:
    return th3optionNumber(&z, &o->firstUnit, 0, '-') && th3optionNumber(&z, &o->endUnit, 0, 0);
  case TH3_OPTION_FAIL_FAST: return o->failFast = 1;
  case TH3_OPTION_LIST: return o->list = 1;
  case TH3_OPTION_PEAKS: return o->peaks = 1;
  case TH3_OPTION_RECORDS: return o->records = 1;
  default:
    if (*pBaked & (1u << option)) th3bufferClear(th3optionLists[option]);
    *pBaked &= ~(1u << option);
    th3bufferAppendPointer(th3optionLists[option], z);
  }
  return *z != 0;
}

static int th3optionRefuse(const char *zProblem, const char *zWord, const char *zValue) {
  th3options.verbosity = 1;
  th3say(1, " th3: %s %s %s (see --help)", zProblem, zWord, zValue);
  return 2;
}

static int th3optionsApply(int nWord, const char *const *azWord, unsigned baked) {
  int i;
  for (i = 0; i < nWord; i++) {
    const char *zWord = azWord[i], *zNext = "";
    int n = (int)strcspn(zWord, "=");
    th3option option = th3optionNamed(zWord, n);
    if (option == TH3_OPTION_UNKNOWN) return th3optionRefuse("unknown option", zWord, zNext);
    if (option == TH3_OPTION_HELP) {
      for (zNext = th3help; *zNext; zNext = th3skipStrings(zNext, 1)) th3say(0, "%s", zNext);
      return -1;
    }
    if (option < TH3_OPTION_FAIL_FAST && !zWord[n] && ++i < nWord) zNext = azWord[i];
    if (!th3optionSet(option, zWord[n] ? zWord + n + 1 : zNext, &baked)) {
      return th3optionRefuse("missing or bad value:", zWord, zNext);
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
  int i;
  for (i = 0; i < TH3_COUNT(th3optionLists); i++) th3bufferFree(th3optionLists[i]);
}
#endif
