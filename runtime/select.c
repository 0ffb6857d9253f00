/*
** Which modules, cases and faults --only, --skip and --pair ask for.
*/
#include "harness.h"

#define TH3_PATTERNS(list) TH3_ITEMS(&th3options.list, const char *)
#define TH3_PATTERN_COUNT(list) TH3_LENGTH(&th3options.list, const char *)

int th3matchesAny(const th3buffer *pPatterns, const char *zId) {
  int i;
  for (i = 0; TH3_HAS_OPTIONS && i < TH3_LENGTH(pPatterns, const char *); i++) {
    if (th3glob(TH3_ITEMS(pPatterns, const char *)[i], zId)) return 1;
  }
  return 0;
}

/* True if a pattern matches the module's id, every case of it, or is its configuration's name. */
static int th3coversModule(const th3buffer *pPatterns, const char *zId) {
  th3buffer prefix = {0, 0, 0};
  int nConfig = (int)strcspn(zId, ".");
  int i, covers = th3matchesAny(pPatterns, zId);
  for (i = 0; i < TH3_LENGTH(pPatterns, const char *) && !covers; i++) {
    const char *zPattern = TH3_ITEMS(pPatterns, const char *)[i];
    if (!prefix.n) th3bufferFormat(&prefix, "%s.", zId);
    covers = (th3endsWith(zPattern, "*") && th3glob(zPattern, th3bufferText(&prefix))) ||
             th3equalsPart(zPattern, zId, nConfig);
  }
  th3bufferFree(&prefix);
  return covers;
}

th3selection th3selectModule(const char *zId) {
  if (th3options.pair.n && !th3matchesAny(&th3options.pair, zId)) return TH3_SELECT_NONE;
  if (th3coversModule(&th3options.skip, zId)) return TH3_SELECT_NONE;
  if (!th3options.only.n || th3coversModule(&th3options.only, zId)) return TH3_SELECT_ALL;
  return TH3_SELECT_PART;
}

int th3selectMayReach(const char *zModuleId) {
  th3buffer prefix = {0, 0, 0};
  int i, mayReach = 0;
  th3bufferFormat(&prefix, "%s.", zModuleId);
  for (i = 0; i < TH3_PATTERN_COUNT(only) && !mayReach; i++) {
    mayReach = th3globMayExtend(TH3_PATTERNS(only)[i], th3bufferText(&prefix));
  }
  th3bufferFree(&prefix);
  return mayReach;
}

int th3selectFaultKinds(const char *zCaseId) {
  th3buffer part = {0, 0, 0};
  int i, j, kinds = 0;
  for (i = 0; i < TH3_PATTERN_COUNT(only); i++) {
    const char *zPattern = TH3_PATTERNS(only)[i], *zAt = strchr(zPattern, '@');
    if (!zAt) continue;
    if (zCaseId &&
        !th3glob(th3bufferSetFormat(&part, "%.*s", (int)(zAt - zPattern), zPattern), zCaseId)) {
      continue;
    }
    for (j = 0; j < TH3_FAULT_KINDS; j++) {
      if (th3globMayExtend(zAt + 1, th3faultNames[j])) kinds |= 1 << j;
    }
  }
  th3bufferFree(&part);
  return kinds;
}

th3selection th3selectCase(const char *zModuleId, const char *zId) {
  if (th3matchesAny(&th3options.skip, zId)) return TH3_SELECT_NONE;
  if (!th3options.only.n || th3matchesAny(&th3options.only, zId)) return TH3_SELECT_ALL;
  if (th3coversModule(&th3options.only, zModuleId)) return TH3_SELECT_ALL;
  return th3selectFaultKinds(zId) ? TH3_SELECT_PART : TH3_SELECT_NONE;
}

int th3matchesFault(const th3buffer *pPatterns, const th3state *p) {
  th3buffer id = {0, 0, 0};
  int matches =
      pPatterns->n &&
      th3matchesAny(pPatterns, th3bufferSetFormat(&id, "%s%s", p->now.id.z, p->faultId.z));
  th3bufferFree(&id);
  return matches;
}

int th3selectFault(const th3state *p) {
  if (th3matchesFault(&th3options.skip, p)) return 0;
  return p->caseSelection == TH3_SELECT_ALL || th3matchesFault(&th3options.only, p);
}
