/*
** What starting a configuration needs from preflight.c, and the peaks of a module from peaks.c.
*/
#ifndef TH3_PREFLIGHT_H
#define TH3_PREFLIGHT_H

#include "harness.h"
#include "port.h"

/* From th3configStart(): SQLite has started, but only DIRECT modules can run. */
#define TH3_UNVERIFIED SQLITE_WARNING

/* Add the properties that need no connection, once the library has started. In properties.c. */
void th3propertiesOfConfig(const th3config *pConfig);

#ifdef TH3_OMIT_PORT
#define TH3_PORT_IS_OMITTED "this test needs the port checks that TH3_OMIT_PORT leaves out"
#define th3preflightMemory(pWhy) SQLITE_OK
#define th3preflightVfs(pVfs, pWhy) SQLITE_OK
#define th3preflightStorage(p) 1
#define th3preflightEnds() ((void)0)
#else
/*
** Have the allocator and the mutexes checked as SQLite starts, before it relies on them. A flaw
** goes in pWhy, which must last until then, and makes sqlite3_initialize() fail.
*/
int th3preflightMemory(th3buffer *pWhy);

/* Check the methods that choosing a scratch name needs. Returns a code, with the reason in pWhy. */
int th3preflightVfs(sqlite3_vfs *pVfs, th3buffer *pWhy);

/*
** Open a file and try its methods. Returns false after reporting an error. From then until
** th3preflightEnds(), a crash names the storage's latest call.
*/
int th3preflightStorage(th3state *p);
void th3preflightEnds(void);
#endif

/* For --peaks. nHarnessByte is what the harness itself took. */
void th3peaksBegin(th3state *p);
void th3peaksSay(th3state *p, size_t nHarnessByte);

#endif
