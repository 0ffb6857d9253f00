/*
** Glob matching for results and test ids. Only the latest star is ever retried, so no pattern
** takes exponential time.
*/
#include "base.h"

/* Read one UTF-8 character as a number that sorts as its code point does. */
static unsigned long th3globCharacter(const char **pz) {
  unsigned long c = (unsigned char)*(*pz)++;
  int nMore = c >= 0xc0 ? 3 : 0;
  while (nMore-- && ((unsigned char)**pz & 0xc0) == 0x80) c = c << 8 | (unsigned char)*(*pz)++;
  return c;
}

static int th3globIsDigit(char c, int isHex) {
  return (c >= '0' && c <= '9') || (isHex && (c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

static int th3globNumber(const char **pz) {
  const char *z = *pz;
  int isHex;
  if (*z == '-' || *z == '+') z++;
  if (!th3globIsDigit(*z, 0)) return 0;
  isHex = z[0] == '0' && (z[1] | 0x20) == 'x' && th3globIsDigit(z[2], 1);
  if (isHex) z += 2;
  while (th3globIsDigit(*z, isHex)) z++;
  *pz = z;
  return 1;
}

/* *pzSet is just past the opening bracket. A closing bracket that comes first is a member. */
static int th3globSet(const char **pzSet, unsigned long c) {
  const char *z = *pzSet;
  int isInverted = *z == '^';
  int isMember = 0;
  z += isInverted;
  if (!*z) return 0;
  do {
    unsigned long low = th3globCharacter(&z), high = low;
    if (z[0] == '-' && z[1] && z[1] != ']') {
      z++;
      high = th3globCharacter(&z);
    }
    if (c >= low && c <= high) isMember = 1;
  } while (*z && *z != ']');
  if (!*z) return 0;
  *pzSet = z + 1;
  return isMember != isInverted;
}

/* Match one element other than a star against text that is not empty, and move past both. */
static int th3globElement(const char **pzPattern, const char **pz) {
  unsigned long element = th3globCharacter(pzPattern);
  unsigned long c;
  if (element == '#') return th3globNumber(pz);
  c = th3globCharacter(pz);
  if (element == '[') return th3globSet(pzPattern, c);
  return element == '?' || element == c;
}

int th3glob(const char *zPattern, const char *z) {
  const char *zAfterStar = 0, *zRetry = z;
  for (;;) {
    if (*zPattern == '*') {
      zAfterStar = ++zPattern;
      zRetry = z;
      if (!*zPattern) return 1;
    } else if (!*zPattern && !*z) {
      return 1;
    } else if (!*zPattern || !*z || !th3globElement(&zPattern, &z)) {
      if (!zAfterStar || !*zRetry) return 0;
      th3globCharacter(&zRetry);
      zPattern = zAfterStar;
      z = zRetry;
    }
  }
}

int th3globMayExtend(const char *zPattern, const char *zPrefix) {
  while (*zPrefix && *zPattern != '*') {
    if (!*zPattern || !th3globElement(&zPattern, &zPrefix)) return 0;
  }
  return 1;
}
