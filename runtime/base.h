/*
** What the rest of the runtime stands on: the platform, harness memory, text and hashing.
*/
#ifndef TH3_BASE_H
#define TH3_BASE_H

#include "omit.h"
#include "suite.h"

typedef sqlite3_int64 th3i64;
typedef sqlite3_uint64 th3u64;

#define TH3_U64(high, low) (((th3u64)(high) << 32) | (th3u64)(low))
#define TH3_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TH3_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Marks a function that GCC would copy into its callers at a loss, even when told to save space. */
#if defined(__GNUC__) && defined(__OPTIMIZE_SIZE__)
#define TH3_SHARED __attribute__((noinline))
#else
#define TH3_SHARED
#endif

#if (defined(__unix__) || defined(__APPLE__)) && !defined(TH3_OUTPUT) && !defined(TH3_OMIT_POSIX)
#define TH3_POSIX 1
#endif

/*
** platform.c and posix.c
*/

void th3platformWrite(const char *z, int n);
void th3platformFlush(void);
unsigned long th3platformMilliseconds(void);
void th3platformTick(void);

/* Guards the harness against SQLite's worker threads. Never held across a call into SQLite. */
void th3lock(void);
void th3unlock(void);

/* Catch crashes, and hangs of more than this many seconds (0 for none), until th3platformStop(). */
void th3platformStart(int timeout);
void th3platformStop(void);

/* Tells the watchdog that a case or a fault point has begun. */
void th3platformProgress(void);

/* A number that no process running beside this one has, or 0. */
unsigned long th3platformProcess(void);

/* A child would take its coverage counts with it. */
#if defined(TH3_POSIX) && !defined(TH3_OMIT_FORK) && !defined(TH3_OMIT_FAULTS) &&                  \
    !defined(SQLITE_COVERAGE_TEST) && !defined(SQLITE_VDBE_COVERAGE)
#define TH3_FORK 1

enum { TH3_FORK_FAILED, TH3_FORK_CHILD, TH3_FORK_PARENT };

/*
** Run something in a copy of this process. th3forkCarry() sends bytes in the child and receives them
** in the parent. th3forkEnd() ends the child, and waits for it in the parent. If the child crashes,
** so does the parent.
*/
int th3forkBegin(void);
void th3forkCarry(void *pData, int n);
void th3forkEnd(void);
#endif

/*
** arena.c: an allocator over one block of memory
*/

#define TH3_ARENA_BINS 32

typedef struct th3arena {
  struct th3cell *apFree[TH3_ARENA_BINS]; /* Free cells, by the highest bit of their size */
} th3arena;

void th3arenaInit(th3arena *pArena, void *pSpace, size_t nByte);
void *th3arenaAlloc(th3arena *pArena, size_t nByte);
void *th3arenaRealloc(th3arena *pArena, void *pOld, size_t nByte);
void th3arenaFree(th3arena *pArena, void *pOld);
size_t th3arenaSize(void *pOld);

/*
** memory.c: the harness's own memory, outside faults and leak counts
*/

/* Files in memory are made of blocks of this size, so those come and go the most. */
#ifdef TH3_HEAP_SIZE
#define TH3_BLOCK_SIZE 512
#else
#define TH3_BLOCK_SIZE 4096
#endif

/* These return null, and set th3outOfMemory, when there is none. th3alloc() zeroes. */
void *th3alloc(size_t nByte);
void *th3realloc(void *pOld, size_t nByte);
char *th3strdup(const char *z);
void th3free(void *pOld);

extern int th3outOfMemory;

/* The most that was in use beyond the level of the last call, which resets it. */
size_t th3memoryPeak(void);

/*
** buffer.c: growing text, and arrays of any type. Without memory, changes are dropped.
*/

typedef struct th3buffer {
  char *z; /* Null, or n bytes and a zero */
  int n;
  int nAlloc;
} th3buffer;

/* The number of items of a type in a buffer, and a pointer to them. */
#define TH3_LENGTH(pBuffer, type) ((int)((size_t)(pBuffer)->n / sizeof(type)))
#define TH3_ITEMS(pBuffer, type) ((type *)(void *)(pBuffer)->z)

/* Add n bytes for the caller to fill, or n zeros, and return them. */
void *th3bufferGrow(th3buffer *pBuffer, int n);
void *th3bufferGrowZeroed(th3buffer *pBuffer, int n);

void th3bufferAppend(th3buffer *pBuffer, const void *pData, int n);
void th3bufferAppendByte(th3buffer *pBuffer, int byte);
void th3bufferAppendPointer(th3buffer *pBuffer, const void *pItem);
void th3bufferAppendText(th3buffer *pBuffer, const char *z);
void th3bufferFormat(th3buffer *pBuffer, const char *zFormat, ...);
void th3bufferFormatList(th3buffer *pBuffer, const char *zFormat, va_list ap);

/* Append text and the zero that ends it. */
void th3bufferAppendString(th3buffer *pBuffer, const char *z);

/* These replace the content. th3bufferSetFormat() returns the new text. */
void th3bufferSet(th3buffer *pBuffer, const char *z);
const char *th3bufferSetFormat(th3buffer *pBuffer, const char *zFormat, ...);
void th3bufferCopy(th3buffer *pTo, const th3buffer *pFrom);

void th3bufferTruncate(th3buffer *pBuffer, int n);
void th3bufferClear(th3buffer *pBuffer);
void th3bufferFree(th3buffer *pBuffer);

/* Free a buffer of pointers, and the memory that they point to. */
void th3bufferFreeWithItems(th3buffer *pBuffer);

/* Never null. */
const char *th3bufferText(const th3buffer *pBuffer);

/*
** text.c
*/

typedef void (*th3sink)(void *pArg, const char *z, int n);

/*
** Knows %s, for which a null pointer is empty, %.*s, %c, %d, %ld, %lu, %lld, %03d with any width
** from 1 to 9, and %r for the name of a result code. Needs no memory.
*/
void th3formatTo(th3sink xSink, void *pArg, const char *zFormat, va_list ap);

/* Read decimal digits and move past them. Returns -1 if there are none or too many. */
th3i64 th3parseNumber(const char **pz);

/* Pass over n strings in a list of them, each of which ends in a zero. */
const char *th3skipStrings(const char *zList, int n);

/* True if the n bytes at zWord are one of the words of a list, which spaces set apart. */
int th3hasWord(const char *zList, const char *zWord, int n);

/* True if z is the n bytes at zPart, and no more. */
int th3equalsPart(const char *z, const char *zPart, int n);

int th3startsWith(const char *z, const char *zPrefix);
int th3endsWith(const char *z, const char *zSuffix);

/*
** glob.c
*/

int th3glob(const char *zPattern, const char *z);

/* True unless no text that starts with zPrefix can match. */
int th3globMayExtend(const char *zPattern, const char *zPrefix);

/*
** random.c: the same numbers on every platform
*/

th3u64 th3mix(th3u64 hash, th3u64 value);
th3u64 th3hash(th3u64 hash, const void *pData, int n);
th3u64 th3hashText(th3u64 hash, const char *z);
th3u64 th3next(th3u64 *pState);
int th3below(th3u64 *pState, int limit);
void th3fillRandom(th3u64 *pState, void *pOut, int n);

#endif
