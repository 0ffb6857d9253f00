/*
** The state of a run, and what the parts of the harness offer each other.
*/
#ifndef TH3_HARNESS_H
#define TH3_HARNESS_H

#include "storage.h"

#ifndef TH3_VERBOSITY
#define TH3_VERBOSITY 3
#endif

/* A prebuilt library may lack a function although no macro says so. */
#if defined(__GNUC__) && defined(__ELF__)
#define TH3_WEAK_SYMBOLS 1
#define TH3_LINKED(function) ((function) != 0)
#else
#define TH3_LINKED(function) 1
#endif

/*
** options.c
*/

typedef struct th3runOptions {
  th3buffer only, skip, pair, expectFail; /* Pointers to patterns */
  th3buffer hints; /* Pointers to what `th3gen make` says to one tool or another, as KEY=VALUE */
  const char *zStartAfter;
  int iShard, nShard;
  int faults;      /* TH3_FAULT_ kinds that every script case gets */
  int faultsNamed; /* Those of them that must strike somewhere */
  int faultLimit;
  const char *zSave; /* A folder for the files of failed faults */
  int verbosity;
  int failFast;
  int list;
  int peaks;
  int timeout;
  th3u64 seed;
  int records;            /* Talk to `th3gen make` rather than to a person */
  int firstUnit, endUnit; /* This process's share of the work */
  const char *zScratch;   /* A folder for native storage */
} th3runOptions;

/* As constants, the defaults let the compiler drop all that only an option would use. */
#ifdef TH3_OMIT_OPTIONS
#define TH3_HAS_OPTIONS 0
static const th3runOptions th3options = {
    {0, 0, 0}, {0, 0, 0},     {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, 0,   1, 1, 0, 0,          0,
    0,         TH3_VERBOSITY, 0,         0,         0,         300, 0, 0, 0, 0x7fffffff, 0};
#else
#define TH3_HAS_OPTIONS 1
extern th3runOptions th3options;
#endif

/* Returns 0 to go on, 2 after reporting a bad option, or -1 after printing help. */
int th3optionsParse(int argc, char **argv);
void th3optionsFree(void);

/* The value of the i-th --hint=KEY=VALUE with this key, or null. */
const char *th3optionHint(const char *zKey, int i);

/* The names of the fault kinds, in the order of their flags. */
#define TH3_FAULT_KINDS 5
extern const char *const th3faultNames[TH3_FAULT_KINDS];

/*
** select.c: which tests the options ask for
*/

typedef enum th3selection {
  TH3_SELECT_NONE,
  TH3_SELECT_PART, /* Some cases of a module, or some faults of a case */
  TH3_SELECT_ALL
} th3selection;

/* For CONFIG.MODULE. A part means that its cases must be asked one by one. */
th3selection th3selectModule(const char *zId);
th3selection th3selectCase(const char *zModuleId, const char *zId);

/* True unless --only can match no case of this module, whatever its name. */
int th3selectMayReach(const char *zModuleId);

/* The kinds of fault that an id given to --only names, for this case or, if null, any. */
int th3selectFaultKinds(const char *zCaseId);

/* For the fault that p->faultId names in the running case. */
int th3selectFault(const th3state *p);
int th3matchesFault(const th3buffer *pPatterns, const th3state *p);

int th3matchesAny(const th3buffer *pPatterns, const char *zId);

/*
** log.c
*/

/* What the lines above the summary count. The fault kinds come first, in order. */
typedef enum th3counter {
  TH3_COUNT_FAULTS = 0,
  TH3_COUNT_SAMPLED = TH3_FAULT_KINDS,
  TH3_COUNT_NOFAULT,
  TH3_COUNT_UNCHECKED,
  TH3_COUNT_UNSIMULATED,
  TH3_COUNT_NOT_DONE,
  TH3_COUNT_KNOWN,
  TH3_COUNTERS
} th3counter;

typedef struct th3tally {
  unsigned long nTest, nError;
  unsigned long aCount[TH3_COUNTERS];
} th3tally;

extern th3tally th3total;

const char *th3counterLabel(int counter);

/* Print a line if the verbosity is at least `level`. Control characters are made visible. */
void th3say(int level, const char *zFormat, ...);

/*
** For `th3gen make`: a tag and its fields. Each letter of zTypes takes a string (s), a length and
** bytes (b), an int (d), an unsigned long (u) or a th3i64 (l). A null string is empty.
*/
void th3record(const char *zTag, const char *zTypes, ...);

/* Report an error of the running test. Returns true if it was printed, so that details may follow. */
int th3error(th3state *p, const char *zFormat, ...);

/* A further line of the last error: n bytes, of which those near iFocus matter most. */
void th3errorDetail(const char *zLabel, const char *z, int n, int iFocus);

/* The details "expected" and "got", from where they first differ. */
void th3errorDifference(const char *zExpected, int nExpected, const char *zGot, int nGot);

/* As th3errorDetail(), with a line for each line of the text. */
void th3errorLines(const char *zLabel, const char *z, int n, int iFocus);

/* The harness cannot go on, whatever the test: report that and stop the module. */
void th3abandon(th3state *p, const char *zFormat, ...);

/* True if the module must stop. Reports a lack of harness memory, once. */
int th3mustStop(th3state *p);

/*
** The running module
*/

typedef enum th3mode {
  TH3_MODE_LIVE,   /* Checks of selected cases count */
  TH3_MODE_REPLAY, /* On the way back to a state: nothing is checked or printed */
  TH3_MODE_TRIAL,  /* A run of a case with no fault, to learn about it: failures are only noted */
  TH3_MODE_ATTEMPT /* Under or after one fault: the first failure is that fault's error */
} th3mode;

typedef struct th3connection {
  sqlite3 *db;
  th3buffer file;
  int isParked;             /* Closed while its file is replaced; opens again when next used */
  const th3setting *pUnset; /* Settings from here on met a lock, and are tried again */
  int rcSettings;           /* The first failure among the settings */
} th3connection;

/* A place in a script. */
typedef struct th3cursor {
  const th3chunk *pChunk;
  int i;
} th3cursor;

/* What a script has built up apart from connections and files. Replay restores all of it. */
typedef struct th3progress {
  int iOperation; /* Statements, opens and closes in this case */
  int iDb;
  th3buffer id; /* CONFIG, CONFIG.MODULE or CONFIG.MODULE.CASE */
  th3buffer input, result, log, null;
  th3buffer trace;  /* The rows of th3_trace */
  int traceState;   /* See trace.c */
  int isInputSpent; /* --eqp has used the input buffer: new SQL replaces it */
  int columnNames;
  th3cursor tolerance; /* The --tolerance step in force */
  th3u64 seed;         /* Of the case */
  th3u64 random;       /* For th3random() */
} th3progress;

/* Something that a module has asked to have on each of its connections. */
typedef struct th3addon {
  void (*xOnConnect)(th3state *p, sqlite3 *db);
  void (*xOnEnd)(th3state *p); /* Once the module has ended and its connections have closed */
} th3addon;

typedef enum th3addonSlot { TH3_ADDON_TRACE, TH3_ADDON_PROBES, TH3_ADDON_SLOTS } th3addonSlot;

#define TH3_FORMAT_SLOTS 16

/* The fields that are used most come first, where small processors reach them with less code. */
struct th3state {
  th3mode mode;
  th3selection moduleSelection, caseSelection;
  const th3config *pConfig;
  const th3module *pModule;
  const char *zCall; /* The SQL that a crash would be laid to, or null */
  const char *zFile; /* Where errors point */
  int line;
  int isStopped;
  int isSkipped;
  int hasLeaked;                /* A connection could not close, and that has been reported */
  int caseFailed, moduleFailed; /* For --expect-fail */
  int attemptFailed;
  th3buffer moduleId;
  th3buffer faultId; /* Such as "@oom:12", while one is injected */
  th3progress now;
  th3buffer argument; /* Of the script step being run */
  th3buffer message;  /* Of the error that ended the latest th3evaluate() */
  th3connection aConnection[TH3_CONNECTIONS];
  int lookasideOff; /* So that out-of-memory faults reach every allocation */
  int isLogCut;
  int seesRandomness;   /* The module may show, or replay may need, what SQLite draws */
  th3buffer caseHashes; /* A set, to notice a name that is used twice */
  int nCaseHash;
  th3buffer scratch; /* Pointers */
  th3buffer aFormatted[TH3_FORMAT_SLOTS];
  int iFormatted;
  th3image pendingFile;
  const th3addon *apAddon[TH3_ADDON_SLOTS];
};

/* There is one, so that allocators and crash handlers can find it. */
extern th3state th3self;

/*
** cases.c
*/

void th3caseBegin(th3state *p, const char *zCase);

/* Finish the case, so that errors belong to the module as a whole. */
void th3caseEnd(th3state *p);

/* A known failure that has gone away must be taken off the list: report the running id if so. */
void th3checkStillFails(th3state *p, int hasFailed);

/* The id of the running case, without any fault. */
const char *th3runningId(const th3state *p);

/* True if the running case is selected, and this is its clean run. */
int th3caseCounts(const th3state *p);

/* Tell the watchdog and `th3gen make` what is running. */
void th3heartbeat(th3state *p);

/* Run a module under the configuration that is in force. */
void th3moduleRun(th3state *p, const th3cursor *pStop);

/*
** check.c and rows.c
*/

/* Call before each comparison. Counts it, and returns false if it is not to be made. */
int th3checkBegins(th3state *p);

void th3resultAppendValue(th3buffer *pOut, const char *z, int n, int isQuoted);
void th3resultAppendText(th3buffer *pOut, const char *z, int isQuoted);
int th3firstDifference(const char *zA, int nA, const char *zB, int nB);

/* A column's bytes, as text unless it is a blob. Null if SQLite ran out of memory. */
const char *th3columnBytes(sqlite3_stmt *pStmt, int i, int *pnByte);

/*
** connection.c
*/

/* Gets each row, and returns a result code. */
typedef int (*th3rowHandler)(th3state *p, sqlite3_stmt *pStmt, void *pArg);

/*
** Run SQL on a numbered connection, up to its first error, whose message goes in p->message. With
** `explain`, the rows are those of each statement's query plan. xPrepared gets each statement before
** its first step. Either handler may be null.
*/
int th3evaluate(th3state *p, int iDb, const char *zSql, int explain, th3rowHandler xPrepared,
                th3rowHandler xRow, void *pArg);

/* Turn the query planner's optimizations on or off, as the configuration says. In compare.c. */
void th3applyOptimizations(const th3config *pConfig, sqlite3 *db);

/* Put an add-on on the connections that are open, and on each that the module opens from now on. */
void th3useAddon(th3state *p, th3addonSlot slot, const th3addon *pAddon);

/* The harness's own query. The values go in pOut, which may be null, joined by spaces. */
int th3query(sqlite3 *db, th3buffer *pOut, const char *zFormat, ...);

/* Open a connection as the configuration says. For `inspection`, only what reading needs is set. */
int th3connect(th3state *p, th3connection *pConnection, const char *zFile, int inspection);

/* Close, reporting a statement that was left. */
void th3disconnect(th3state *p, th3connection *pConnection);

/* Close the connections on a database, to be opened again when they are next used. */
void th3parkConnections(th3state *p, const char *zFile);

/*
** script.c
*/

/* Read a step and move past it. The argument is dropped if pArgument is null. */
th3op th3scriptRead(th3cursor *pCursor, int *pLine, th3buffer *pArgument);

/* Move past the --else, --endif or --end-recover that closes the branch or block just opened. */
void th3scriptSkipBlock(th3cursor *pCursor);

/* Run steps until the end, until pStop if it is not null, or up to the operation `until`. */
void th3scriptRun(th3state *p, th3cursor *pCursor, const th3cursor *pStop, th3op until);

/*
** properties.c
*/

void th3propertyAdd(const char *zNames);

/* Forget all, then add what the library's options say. Needs no connection. */
void th3propertiesOfLibrary(void);

/* Add what a fresh connection shows of the library and the configuration. */
void th3propertiesOfConnection(th3state *p, sqlite3 *db);

/* The first word of a condition that does not hold, and its length; or null. */
const char *th3propertyUnmet(const char *zCondition, int *pn);

/* The library's i-th compile option, or null. */
const char *th3compileOption(int i);

void th3propertiesFree(void);

/*
** library.c and config.c
*/

/*
** Start SQLite as the configuration says. Returns SQLITE_OK, or another code with the reason in
** pWhy; SQLITE_NOTFOUND means that the build lacks a feature.
*/
int th3libraryStart(th3state *p, th3function xConfigure, th3buffer *pWhy);
void th3libraryStop(void);

/* Put a reason in pWhy, and return rc. */
int th3refuse(th3buffer *pWhy, int rc, const char *zFormat, ...);

typedef struct th3heapLimits {
  th3i64 soft, hard;
} th3heapLimits;

void th3heapLimitsGet(th3heapLimits *pLimits);
void th3heapLimitsSet(const th3heapLimits *pLimits);

/* Put back the global settings that SQL or the C interface can change. */
void th3libraryResetGlobals(void);

/* Start SQLite again before the next module, as this one has left it changed. */
extern int th3libraryIsSpoiled;

/* Start the library and verify each setting. Returns as th3libraryStart() does. */
int th3configStart(th3state *p, th3buffer *pWhy);

/*
** allocator.c and mutex.c
*/

typedef struct th3holdings {
  long nAllocation;
  ptrdiff_t nByte;
  int nFile;
} th3holdings;

typedef struct th3allocatorState {
  long nAllocation;
  ptrdiff_t nByte, nPeakByte;
  unsigned long nCall; /* A measure of work */
  int (*xMustFail)(void);
} th3allocatorState;

extern th3allocatorState th3allocator;

/* Make SQLite take its memory from this block. */
void th3allocatorUseHeap(void *pHeap, unsigned long nByte);

/* Wrap whatever allocator SQLite is about to use. */
void th3allocatorWrap(int memdebug);
void th3mutexWrap(void);

/* Release the mutexes that are held, and return how many were. */
int th3mutexReleaseAll(void);

/* What SQLite held when it had just started. */
extern th3holdings th3libraryHoldings;

void th3holdingsGet(th3holdings *pHoldings);

/*
** With all connections closed, report what is held beyond pBefore, and from then on leave it out of
** the counts. Returns true if nothing is.
*/
int th3holdingsCheck(th3state *p, const th3holdings *pBefore);

/*
** vdbe_coverage.c
*/

void th3vdbeCoverageModuleBegins(void);
void th3vdbeCoverageModuleEnds(void);

/* The line above the summary. */
void th3vdbeCoverageSay(void);

/*
** What scripts and connections tell the fault loops
*/

#ifdef TH3_OMIT_FAULTS
#define th3faultModuleBegins(p) 0
#define th3faultModuleEnds(p) ((void)0)
#define th3faultBefore(p, db) SQLITE_OK
#define th3faultAfter(p, db, rc) ((void)0)
#define th3faultAtOpen(p, pStep) ((void)(pStep))
#define th3faultAtConnect(db) ((void)0)
#define th3faultAtStatement(pStmt) ((void)0)
#define th3faultAtClose(p, db) ((void)0)
#define th3faultCaseEnds(p) ((void)0)
#define th3faultIsOver(p) 0
#define th3faultKinds(p) 0
#else
/* Returns true if the module may get faults. */
int th3faultModuleBegins(th3state *p);
void th3faultModuleEnds(th3state *p);
void th3faultCaseEnds(th3state *p);

/* Around each statement, open and close. Before one, a code other than SQLITE_OK cancels it. */
int th3faultBefore(th3state *p, sqlite3 *db);
void th3faultAfter(th3state *p, sqlite3 *db, int rc);

/* A script is about to open a connection: a chance to note a state that replay can start from. */
void th3faultAtOpen(th3state *p, const th3cursor *pStep);

/* A connection has just opened, a statement is about to run, and a connection is about to close. */
void th3faultAtConnect(sqlite3 *db);
void th3faultAtStatement(sqlite3_stmt *pStmt);
void th3faultAtClose(th3state *p, sqlite3 *db);

/* True once an error that fits the fault has ended the attempt. */
int th3faultIsOver(th3state *p);

/* The TH3_FAULT_ kinds that the running script case has been given so far. */
int th3faultKinds(th3state *p);
#endif

/* The script has just read a step that may start fault loops: a case, or a fault command. */
void th3faultAtStep(th3state *p, th3op op, const th3cursor *pNext);

#endif
