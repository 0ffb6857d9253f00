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
    while (zFormat[n] && zFormat[n] != '%') n++;
    if (n) xSink(pArg, zFormat, n);
    if (!zFormat[n]) return;
    zFormat += n + 1;
    if (*zFormat == 's') {
      const char *z = va_arg(ap, const char *);
      xSink(pArg, z, (int)strlen(z));
    } else if (*zFormat == '.') {
      n = va_arg(ap, int);
      xSink(pArg, va_arg(ap, const char *), n);
      zFormat += 2;
    } else if (*zFormat == 'l') {
      th3formatNumber(xSink, pArg, va_arg(ap, th3i64), 1);
      zFormat += 2;
    } else if (*zFormat == '0') {
      th3formatNumber(xSink, pArg, va_arg(ap, int), zFormat[1] - '0');
      zFormat += 2;
    } else {
      th3formatNumber(xSink, pArg, va_arg(ap, int), 1);
    }
    zFormat++;
  }
}

th3i64 th3parseNumber(const char **pz) {
  const th3i64 largest = (th3i64)TH3_U64(0x7fffffffUL, 0xffffffffUL);
  th3i64 value = 0;
  if (**pz < '0' || **pz > '9') return -1;
  for (; **pz >= '0' && **pz <= '9'; ++*pz) {
    int digit = **pz - '0';
    if (value > (largest - digit) / 10) return -1;
    value = value * 10 + digit;
  }
  return value;
}

int th3startsWith(const char *z, const char *zPrefix) {
  return strncmp(z, zPrefix, strlen(zPrefix)) == 0;
}

int th3endsWith(const char *z, const char *zSuffix) {
  size_t n = strlen(z), nSuffix = strlen(zSuffix);
  return n >= nSuffix && strcmp(z + n - nSuffix, zSuffix) == 0;
}
