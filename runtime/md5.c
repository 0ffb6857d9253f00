/*
** MD5 (RFC 1321), by which sqllogictest files record long results.
*/
#include "evaluate.h"

#ifndef TH3_OMIT_SQLLOGICTEST

#define TH3_MD5_F(b, c, d) (d ^ (b & (c ^ d)))
#define TH3_MD5_G(b, c, d) (c ^ (d & (b ^ c)))
#define TH3_MD5_H(b, c, d) (b ^ c ^ d)
#define TH3_MD5_I(b, c, d) (c ^ (b | ~d))

#define TH3_MD5_STEP(mix, a, b, c, d, step, word, shift)                                           \
  a = (a + mix(b, c, d) + aSine[step] + aWord[(word) & 15]) & 0xffffffffUL;                        \
  a = b + (a << shift | a >> (32 - shift))

/* Sixteen steps, of which step i takes word (stride * i + start) mod 16. */
#define TH3_MD5_ROUND(mix, first, stride, start, s0, s1, s2, s3)                                   \
  for (i = first; i < first + 16; i += 4) {                                                        \
    TH3_MD5_STEP(mix, w, x, y, z, i, stride *i + start, s0);                                       \
    TH3_MD5_STEP(mix, z, w, x, y, i + 1, stride * (i + 1) + start, s1);                            \
    TH3_MD5_STEP(mix, y, z, w, x, i + 2, stride * (i + 2) + start, s2);                            \
    TH3_MD5_STEP(mix, x, y, z, w, i + 3, stride * (i + 3) + start, s3);                            \
  }                                                                                                \
  (void)0

/* Words are unsigned long, which may be wider than 32 bits: only the low 32 count. */
static void th3md5Block(unsigned long *aState, const unsigned char *a) {
  /* The integer part of 2^32 times |sin(i + 1)|. */
  static const unsigned long aSine[64] = {
      0xd76aa478UL, 0xe8c7b756UL, 0x242070dbUL, 0xc1bdceeeUL, 0xf57c0fafUL, 0x4787c62aUL,
      0xa8304613UL, 0xfd469501UL, 0x698098d8UL, 0x8b44f7afUL, 0xffff5bb1UL, 0x895cd7beUL,
      0x6b901122UL, 0xfd987193UL, 0xa679438eUL, 0x49b40821UL, 0xf61e2562UL, 0xc040b340UL,
      0x265e5a51UL, 0xe9b6c7aaUL, 0xd62f105dUL, 0x02441453UL, 0xd8a1e681UL, 0xe7d3fbc8UL,
      0x21e1cde6UL, 0xc33707d6UL, 0xf4d50d87UL, 0x455a14edUL, 0xa9e3e905UL, 0xfcefa3f8UL,
      0x676f02d9UL, 0x8d2a4c8aUL, 0xfffa3942UL, 0x8771f681UL, 0x6d9d6122UL, 0xfde5380cUL,
      0xa4beea44UL, 0x4bdecfa9UL, 0xf6bb4b60UL, 0xbebfbc70UL, 0x289b7ec6UL, 0xeaa127faUL,
      0xd4ef3085UL, 0x04881d05UL, 0xd9d4d039UL, 0xe6db99e5UL, 0x1fa27cf8UL, 0xc4ac5665UL,
      0xf4292244UL, 0x432aff97UL, 0xab9423a7UL, 0xfc93a039UL, 0x655b59c3UL, 0x8f0ccc92UL,
      0xffeff47dUL, 0x85845dd1UL, 0x6fa87e4fUL, 0xfe2ce6e0UL, 0xa3014314UL, 0x4e0811a1UL,
      0xf7537e82UL, 0xbd3af235UL, 0x2ad7d2bbUL, 0xeb86d391UL};
  unsigned long aWord[16], w = aState[0], x = aState[1], y = aState[2], z = aState[3];
  int i;
  for (i = 0; i < 16; i++, a += 4) {
    aWord[i] =
        a[0] | (unsigned long)a[1] << 8 | (unsigned long)a[2] << 16 | (unsigned long)a[3] << 24;
  }
  TH3_MD5_ROUND(TH3_MD5_F, 0, 1, 0, 7, 12, 17, 22);
  TH3_MD5_ROUND(TH3_MD5_G, 16, 5, 1, 5, 9, 14, 20);
  TH3_MD5_ROUND(TH3_MD5_H, 32, 3, 5, 4, 11, 16, 23);
  TH3_MD5_ROUND(TH3_MD5_I, 48, 7, 0, 6, 10, 15, 21);
  aState[0] += w;
  aState[1] += x;
  aState[2] += y;
  aState[3] += z;
}

void th3md5(th3buffer *pOut, const char *z, int n) {
  unsigned long aState[4] = {0x67452301UL, 0xefcdab89UL, 0x98badcfeUL, 0x10325476UL};
  unsigned char aTail[128];
  char zDigest[32];
  int i, nRest = n % 64, nTail = nRest < 56 ? 64 : 128;
  for (i = 0; i < n - nRest; i += 64) th3md5Block(aState, (const unsigned char *)z + i);
  memset(aTail, 0, sizeof(aTail));
  memcpy(aTail, z + i, (size_t)nRest);
  aTail[nRest] = 0x80;
  for (i = 0; i < 8; i++) aTail[nTail - 8 + i] = (unsigned char)((th3u64)n * 8 >> 8 * i & 0xff);
  for (i = 0; i < nTail; i += 64) th3md5Block(aState, aTail + i);
  for (i = 0; i < 32; i++)
    zDigest[i] = "0123456789abcdef"[aState[i >> 3] >> 4 * ((i & 7) ^ 1) & 15];
  th3bufferAppend(pOut, zDigest, (int)sizeof(zDigest));
}

#endif
