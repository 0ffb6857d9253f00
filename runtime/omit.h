/*
** TH3_OMIT_ALL stands for every other TH3_OMIT_ switch, and leaves a runtime for plain scripts.
*/
#ifndef TH3_SWITCHES_H
#define TH3_SWITCHES_H

#ifdef TH3_OMIT_ALL
#define TH3_OMIT_CASES 1
#define TH3_OMIT_COMPARE 1
#define TH3_OMIT_DAMAGE 1
#define TH3_OMIT_FAULTS 1
#define TH3_OMIT_FORK 1
#define TH3_OMIT_IMAGES 1
#define TH3_OMIT_LAYER 1
#define TH3_OMIT_MEMDEBUG 1
#define TH3_OMIT_MUTEX_CHECK 1
#define TH3_OMIT_OPTIONS 1
#define TH3_OMIT_OTHER_STORAGE 1
#define TH3_OMIT_PEAKS 1
#define TH3_OMIT_PLANS 1
#define TH3_OMIT_POOLS 1
#define TH3_OMIT_PORT 1
#define TH3_OMIT_POSIX 1
#define TH3_OMIT_ROWS 1
#define TH3_OMIT_SQLLOGICTEST 1
#define TH3_OMIT_STRESS 1
#define TH3_OMIT_TRACE 1
#define TH3_OMIT_VDBE_COVERAGE 1
#endif

/* As constants in conditions, these let the compiler drop what is omitted. */
#ifdef TH3_OMIT_LAYER
#define TH3_HAS_LAYER 0
#define TH3_OMIT_FAULTS 1
#define TH3_OMIT_OTHER_STORAGE 1
#define TH3_OMIT_TRACE 1
#else
#define TH3_HAS_LAYER 1
#endif

#ifdef TH3_OMIT_PORT
#define TH3_HAS_PORT 0
#else
#define TH3_HAS_PORT 1
#endif

#ifdef TH3_OMIT_OTHER_STORAGE
#define TH3_HAS_OTHER_STORAGE 0
#else
#define TH3_HAS_OTHER_STORAGE 1
#endif

#endif
