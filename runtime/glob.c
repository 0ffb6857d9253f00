/*
** Glob matching for results and test ids. What follows each star is placed once, so no pattern
** takes exponential time.
*/
#include "base.h"

#define TH3_GLOB_HEX 2

/* Read one UTF-8 character as a number that sorts as its code point does. */
static unsigned long th3globCharacter(const char **pz) {
  unsigned long c = (unsigned char)*(*pz)++;
  int nMore = c >= 0xc0 ? 3 : 0;
  while (nMore-- && ((unsigned char)**pz & 0xc0) == 0x80) c = c << 8 | (unsigned char)*(*pz)++;
  return c;
}

static TH3_SHARED int th3globIsDigit(char c, int isHex) {
  return (c >= '0' && c <= '9') || (isHex && (c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

/* Returns 0 if there is no number, 1 for a decimal one and TH3_GLOB_HEX for one in hex. */
static int th3globNumber(const char **pz) {
  const char *z = *pz;
  int isHex;
  if (*z == '-' || *z == '+') z++;
  if (!th3globIsDigit(*z, 0)) return 0;
  isHex = z[0] == '0' && (z[1] | 0x20) == 'x' && th3globIsDigit(z[2], 1);
  if (isHex) z += 2;
  while (th3globIsDigit(*z, isHex)) z++;
  *pz = z;
  return isHex ? TH3_GLOB_HEX : 1;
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

/* Match up to the next star, and move past both. Returns as th3globNumber() does. */
static int th3globPart(const char **pzPattern, const char **pz) {
  int found = 1;
  while (found && **pzPattern && **pzPattern != '*') {
    int element = **pz ? th3globElement(pzPattern, pz) : 0;
    if (element != 1) found = element;
  }
  return found;
}

/*
** After each star, take the match that ends soonest. That is the first one, unless it holds a
** number in hex: one that starts later may end inside that.
*/
int th3glob(const char *zPattern, const char *z) {
  if (!th3globPart(&zPattern, &z)) return 0;
  while (*zPattern) {
    const char *zPart = ++zPattern, *zSoonest = 0;
    if (!*zPart) return 1;
    for (; !zSoonest || z < zSoonest; th3globCharacter(&z)) {
      const char *zRest = zPart, *zEnd = z;
      int found = th3globPart(&zRest, &zEnd);
      if (found && (*zRest || !*zEnd) && (!zSoonest || zEnd < zSoonest)) {
        zPattern = zRest;
        zSoonest = zEnd;
        if (found != TH3_GLOB_HEX) break;
      }
      if (!*z) break;
    }
    if (!zSoonest) return 0;
    z = zSoonest;
  }
  return !*z;
}

int th3globMayExtend(const char *zPattern, const char *zPrefix) {
  while (*zPrefix && *zPattern != '*') {
    if (!*zPattern || !th3globElement(&zPattern, &zPrefix)) return 0;
  }
  return 1;
}
