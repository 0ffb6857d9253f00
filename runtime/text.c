/*
** Formatting and scanning that need neither the C library's printf nor the SQLite under test.
*/
#include "base.h"

static void th3formatNumber(th3sink xSink, void *pArg, th3i64 value, int width) {
  char zDigits[24];
  int i = (int)sizeof(zDigits);
  th3u64 rest = value < 0 ? 0 - (th3u64)value : (th3u64)value;
  do {
    zDigits[--i] = (char)('0' + rest % 10);
    rest /= 10;
  } while (--width > 0 || rest);
  if (value < 0) zDigits[--i] = '-';
  xSink(pArg, zDigits + i, (int)sizeof(zDigits) - i);
}

void th3formatTo(th3sink xSink, void *pArg, const char *zFormat, va_list ap) {
  for (;;) {
    int n = 0;
    char c;
    while (zFormat[n] && zFormat[n] != '%') n++;
    if (n) xSink(pArg, zFormat, n);
    if (!zFormat[n]) return;
    zFormat += n + 1;
    c = *zFormat++;
    if (c == 's' || c == 'r') {
      const char *z = c == 's' ? va_arg(ap, const char *) : th3codeName(va_arg(ap, int));
      if (z) xSink(pArg, z, (int)strlen(z));
    } else if (c == '.') {
      n = va_arg(ap, int);
      xSink(pArg, va_arg(ap, const char *), n);
      zFormat += 2;
    } else if (c == 'c') {
      c = (char)va_arg(ap, int);
      xSink(pArg, &c, 1);
    } else {
      int width = c == '0' ? *zFormat++ - '0' : 1;
      th3i64 value = c != 'l'          ? va_arg(ap, int)
                     : *zFormat == 'l' ? va_arg(ap, th3i64)
                     : *zFormat == 'u' ? (th3i64)va_arg(ap, unsigned long)
                                       : va_arg(ap, long);
      th3formatNumber(xSink, pArg, value, width);
      zFormat += (c != 'd') + (c == 'l' && *zFormat == 'l');
    }
  }
}

th3i64 th3parseNumber(const char **pz) {
  const th3u64 largest = TH3_U64(0x7fffffffUL, 0xffffffffUL);
  th3u64 value = 0;
  if (**pz < '0' || **pz > '9') return -1;
  for (; **pz >= '0' && **pz <= '9'; ++*pz) {
    if (value > largest / 10 || (value = value * 10 + (unsigned)(**pz - '0')) > largest) return -1;
  }
  return (th3i64)value;
}

TH3_SHARED const char *th3skipStrings(const char *zList, int n) {
  while (n-- > 0) zList += strlen(zList) + 1;
  return zList;
}

const char *th3codeName(int rc) {
  static const char zNames[] =
      "SQLITE_OK\0SQLITE_ERROR\0SQLITE_INTERNAL\0SQLITE_PERM\0SQLITE_ABORT\0SQLITE_BUSY\0"
      "SQLITE_LOCKED\0SQLITE_NOMEM\0SQLITE_READONLY\0SQLITE_INTERRUPT\0SQLITE_IOERR\0"
      "SQLITE_CORRUPT\0SQLITE_NOTFOUND\0SQLITE_FULL\0SQLITE_CANTOPEN\0SQLITE_PROTOCOL\0"
      "SQLITE_EMPTY\0SQLITE_SCHEMA\0SQLITE_TOOBIG\0SQLITE_CONSTRAINT\0SQLITE_MISMATCH\0"
      "SQLITE_MISUSE\0SQLITE_NOLFS\0SQLITE_AUTH\0SQLITE_FORMAT\0SQLITE_RANGE\0SQLITE_NOTADB\0"
      "SQLITE_NOTICE\0SQLITE_WARNING";
  rc &= 0xff;
  if (rc == SQLITE_ROW) return "SQLITE_ROW";
  if (rc == SQLITE_DONE) return "SQLITE_DONE";
  return rc <= SQLITE_WARNING ? th3skipStrings(zNames, rc) : "SQLITE_UNKNOWN";
}

int th3hasWord(const char *z, const char *zWord, int n) {
  for (; *z; z += strcspn(z, " "), z += *z != 0) {
    if (strncmp(z, zWord, (size_t)n) == 0 && (!z[n] || z[n] == ' ')) return 1;
  }
  return 0;
}

TH3_SHARED int th3equalsPart(const char *z, const char *zPart, int n) {
  return strncmp(z, zPart, (size_t)n) == 0 && !z[n];
}

int th3startsWith(const char *z, const char *zPrefix) {
  return strncmp(z, zPrefix, strlen(zPrefix)) == 0;
}

int th3endsWith(const char *z, const char *zSuffix) {
  size_t n = strlen(z), nSuffix = strlen(zSuffix);
  return n >= nSuffix && strcmp(z + n - nSuffix, zSuffix) == 0;
}
