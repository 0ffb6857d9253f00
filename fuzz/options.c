/*
** The command line of a generated program, and the tests that it selects. Input: words set apart by
** spaces. The program has --list baked in, so it runs no test and writes no file.
*/
#define TH3_NO_MAIN
#define TH3_OUTPUT output
#include "program.c"

#include <assert.h>
#include <stdlib.h>

#define MOST_WORDS 40

/* What one run printed. The ids are summed as hashes, so that their order does not count. */
typedef struct outcome {
  int status, nErrorLine;
  unsigned ids;
} outcome;

static outcome now;

void output(const char *z, int n) {
  static char first;
  static unsigned hash;
  for (; n--; z++) {
    if (!first) first = *z;
    hash = hash * 31 + (unsigned char)*z;
    if (*z != '\n') continue;
    now.nErrorLine += first == ' ';
    if (first == 'c' || first == 'w') now.ids += hash;
    first = 0, hash = 0;
  }
}

static outcome run(int argc, char **argv, char *zLast) {
  memset(&now, 0, sizeof(now));
  argv[argc] = zLast;
  now.status = th3main(argc + (zLast != 0), argv);
  return now;
}

int LLVMFuzzerTestOneInput(const char *aData, size_t nData) {
  char *zLine = strndup(aData, nData), *zRest = zLine, *argv[MOST_WORDS + 1] = {"prog"};
  int argc = 1;
  outcome plain;
  while (zRest && argc < MOST_WORDS) argv[argc++] = strdup(strsep(&zRest, " "));
  plain = run(argc, argv, 0);
  assert(plain.status == 0 || plain.status == 2);
  assert(plain.status == 0 ? plain.nErrorLine == 0 : plain.ids == 0);
  if (plain.status == 0) {
    outcome whole = run(argc, argv, "--shard=1/1");
    assert(run(argc, argv, "--shard=1/2").ids + run(argc, argv, "--shard=2/2").ids == whole.ids);
    assert(run(argc, argv, "--skip=*").ids == 0);
  } else if (!th3options.records && th3options.verbosity > 0) {
    assert(plain.nErrorLine == 1);
  }
  while (--argc) free(argv[argc]);
  free(zLine);
  return 0;
}
