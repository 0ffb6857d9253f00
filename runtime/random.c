/*
** Hashing and random numbers that do not depend on word size or byte order.
*/
#include "base.h"

#define TH3_GOLDEN TH3_U64(0x9e3779b9UL, 0x7f4a7c15UL)

/* Steele, Lea and Flood's SplitMix64 finalizer: each input bit affects each output bit. */
static th3u64 th3scramble(th3u64 x) {
  x = (x ^ (x >> 30)) * TH3_U64(0xbf58476dUL, 0x1ce4e5b9UL);
  x = (x ^ (x >> 27)) * TH3_U64(0x94d049bbUL, 0x133111ebUL);
  return x ^ (x >> 31);
}

th3u64 th3mix(th3u64 hash, th3u64 value) { return th3scramble(hash * 3 + TH3_GOLDEN) ^ value; }

/* Words are scrambled with their position and summed, so that the processor can overlap them. */
th3u64 th3hash(th3u64 hash, const void *pData, int n) {
  const unsigned char *a = (const unsigned char *)pData;
  th3u64 position = th3mix(hash, (th3u64)n), sum = 0, tail = 0;
  for (; n >= 8; n -= 8, a += 8) {
    th3u64 word = (th3u64)a[0] | (th3u64)a[1] << 8 | (th3u64)a[2] << 16 | (th3u64)a[3] << 24 |
                  (th3u64)a[4] << 32 | (th3u64)a[5] << 40 | (th3u64)a[6] << 48 | (th3u64)a[7] << 56;
    position += TH3_GOLDEN;
    sum += th3scramble(word ^ position);
  }
  while (n--) tail = tail << 8 | a[n];
  return th3scramble(th3mix(sum + position, tail));
}

th3u64 th3hashText(th3u64 hash, const char *z) { return th3hash(hash, z, (int)strlen(z)); }

th3u64 th3next(th3u64 *pState) { return th3scramble(*pState += TH3_GOLDEN); }

int th3below(th3u64 *pState, int limit) {
  return (int)((th3next(pState) >> 32) * (th3u64)limit >> 32);
}

void th3fillRandom(th3u64 *pState, void *pOut, int n) {
  unsigned char *a = (unsigned char *)pOut;
  th3u64 bits = th3next(pState);
  for (; n >= 4; n -= 4, a += 4, bits = bits * TH3_GOLDEN + 1) {
    /* The high bits of this sequence are the good ones. */
    a[0] = (unsigned char)(bits >> 32);
    a[1] = (unsigned char)(bits >> 40);
    a[2] = (unsigned char)(bits >> 48);
    a[3] = (unsigned char)(bits >> 56);
  }
  while (n--) a[n] = (unsigned char)(bits >> (56 - 8 * n));
}
