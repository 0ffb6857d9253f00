/* The one defect that is on, named by the environment, so that one build serves all. */
#include <stdlib.h>
#include <string.h>

#include "sqlite3.h"

static int defect(const char *zName) {
  static const char *zOn;
  if (!zOn) zOn = getenv("DEFECT") ? getenv("DEFECT") : "";
  return *zOn == *zName && strcmp(zOn, zName) == 0;
}
