/*
** The runtime's glob, held to a matcher that tries every way. Input: a pattern, a newline, a text.
*/
#include "../runtime/glob.c"

#include <assert.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#define LONGEST 256

/* The number of characters that `#` takes from the start of z, or 0. */
static size_t numberLength(const wchar_t *z) {
  size_t nSign = *z == '-' || *z == '+', nDigit = wcsspn(z + nSign, L"0123456789");
  if (!wcsncmp(z + nSign, L"0x", 2) || !wcsncmp(z + nSign, L"0X", 2)) {
    size_t nHex = wcsspn(z + nSign + 2, L"0123456789abcdefABCDEF");
    if (nHex) return nSign + 2 + nHex;
  }
  return nDigit ? nSign + nDigit : 0;
}

static int isInSet(const wchar_t *z, const wchar_t *zEnd, wchar_t c) {
  if (z == zEnd) return 0;
  if (zEnd - z >= 3 && z[1] == '-') return (c >= z[0] && c <= z[2]) || isInSet(z + 3, zEnd, c);
  return c == *z || isInSet(z + 1, zEnd, c);
}

/* Follows the set of all positions in the text that the pattern so far can reach. */
static int matches(const wchar_t *zPattern, const wchar_t *z) {
  size_t i, n = wcslen(z);
  char aReached[LONGEST + 1] = {1};
  for (; *zPattern; zPattern++) {
    char aNext[LONGEST + 1] = {0};
    wchar_t element = *zPattern;
    int isInverted = zPattern[1] == '^';
    const wchar_t *zSet = zPattern + 1 + isInverted;
    if (element == '[' && (!*zSet || !(zPattern = wcschr(zSet + 1, ']')))) return 0;
    for (i = 0; i <= n; i++) {
      if (element == '*') aNext[i] = aReached[i] || (i && aNext[i - 1]);
      if (element == '*' || !aReached[i] || i == n) continue;
      if (element == '#') {
        if (numberLength(z + i)) aNext[i + numberLength(z + i)] = 1;
      } else if (element == '[') {
        aNext[i + 1] = isInSet(zSet, zPattern, z[i]) != isInverted;
      } else {
        aNext[i + 1] = element == '?' || element == z[i];
      }
    }
    memcpy(aReached, aNext, sizeof(aNext));
  }
  return aReached[n];
}

static int decode(const char *z, wchar_t *zOut) {
  size_t n = mbstowcs(zOut, z, LONGEST);
  if (n >= LONGEST) return 0;
  while (n && zOut[n - 1] <= 0x10ffff) n--;
  return n == 0;
}

int LLVMFuzzerInitialize(int *pArgc, char ***pArgv) {
  (void)pArgc, (void)pArgv;
  if (!setlocale(LC_CTYPE, "C.UTF-8")) abort();
  return 0;
}

int LLVMFuzzerTestOneInput(const char *aData, size_t nData) {
  const char *zBreak = memchr(aData, '\n', nData);
  size_t nPattern = zBreak ? (size_t)(zBreak - aData) : nData, nSkip = nPattern + (zBreak != 0);
  char *zPattern = strndup(aData, nPattern), *z = strndup(aData + nSkip, nData - nSkip), *zDot;
  wchar_t zWidePattern[LONGEST], zWide[LONGEST];
  int isMatch = th3glob(zPattern, z);
  if (decode(zPattern, zWidePattern) && decode(z, zWide)) {
    assert(isMatch == matches(zWidePattern, zWide));
  }
  /* Selection passes over a module whose id and a dot cannot grow into a match. */
  if ((zDot = strrchr(z, '.')) != 0) {
    zDot[1] = 0;
    assert(th3globMayExtend(zPattern, z) || !isMatch);
  }
  free(zPattern);
  free(z);
  return 0;
}
