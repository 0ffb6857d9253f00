/*
** What the parts of fault injection share. docs/faults.md states the rules that they apply.
**
** A fault loop runs a subject, the rest of a case, many times from one starting state:
**
**   1. a trial, which counts the points and notes how each operation ends;
**   2. a reference run, and a run of nothing, which give the states that may be left behind;
**   3. an attempt for each point, or for power loss one run whose storage calls are logged.
*/
#ifndef TH3_FAULT_H
#define TH3_FAULT_H

#include "harness.h"

#ifndef TH3_OMIT_FAULTS

/* The index of each kind, as in th3faultNames. Its flag is 1 shifted by this. */
enum { TH3_KIND_OOM, TH3_KIND_IOERR, TH3_KIND_FULL, TH3_KIND_CRASH, TH3_KIND_INTERRUPT };

#define TH3_STORAGE_FAULTS (TH3_FAULT_IOERR | TH3_FAULT_FULL | TH3_FAULT_CRASH)

/* The mark of a run that reached its end. A mark is otherwise a value of iOperation. */
#define TH3_MARK_END 0x7fffffff

/* A moment when no connection was open, from which replay can start. */
typedef struct th3checkpoint {
  th3buffer files;
  th3cursor step; /* The script's next step */
  th3holdings held;
  th3watcher xWatch; /* The module's */
  void *pWatchArg;
  th3heapLimits heapLimits;
  unsigned long work; /* Allocations and storage calls before it */
  th3progress progress;
} th3checkpoint;

typedef struct th3subject {
  int flags;    /* TH3_FAULT_ kinds and TH3_FAULT_ATOMIC */
  int isForced; /* By an option, so its C was not written with faults in mind */
  int hasC;     /* Its body may call SQLite directly */
  int forks;
  const char *zFile; /* Where errors point when no check is to blame */
  int line;
  th3checkpoint *pCheckpoint;
  th3cursor body, recover;               /* Of a script; recover may have no chunk */
  th3function xPrepare, xBody, xRecover; /* Of C */
  int iDb;
  th3u64 seed;
  th3buffer firstFile;              /* Of C: what connection 0 opens before xPrepare */
  th3buffer aFile[TH3_CONNECTIONS]; /* What each connection has open at the start */
} th3subject;

/* What a database holds. */
typedef struct th3content {
  th3u64 digest;
  int isReadable;
  int isSound; /* Passes integrity_check, or the build has none */
} th3content;

typedef enum th3durability {
  TH3_DURABLE,
  TH3_MAY_LOSE_LAST, /* The latest commit may be undone by power loss */
  TH3_MAY_LOSE_ANY
} th3durability;

/* What a database's settings promise. All zeros is the strongest. */
typedef struct th3promise {
  int corruptingFaults; /* The kinds after which a correct SQLite may leave it corrupt */
  th3durability durability;
  int commitsAlone; /* No super-journal ties its commits to those of other databases */
} th3promise;

typedef struct th3database {
  int iPath;        /* Offset in th3findings.paths */
  th3promise worst; /* Over all the times that it was written */
} th3database;

/* Databases without a file commit one by one, so each goes, by its name, into a part of its own. */
#define TH3_LIVE_PARTS 16

/* What the databases without a file held on one connection. */
typedef struct th3liveState {
  int iDb;
  int mark;
  th3content content; /* Of all together */
  th3u64 aPart[TH3_LIVE_PARTS];
} th3liveState;

/* What the runs of a subject have found out. A forked run sends it back. */
typedef struct th3findings {
  struct {
    int isUnfit;     /* Without any fault, the subject fails or holds on to something */
    int isDisturbed; /* Looking at it changed what it does */
    int meetsDamage; /* Even without a fault, some connection cannot read its database */
    int usesLayer;
    int isLiveUnsafe; /* A database without a file has no journal */
    int aPointCount[TH3_FAULT_KINDS];
    int nFailed; /* Attempts of the current kind */
  } facts;
  th3buffer outcomes;  /* The primary result code of each operation */
  th3buffer isWrite;   /* For each point of an I/O error */
  th3buffer paths;     /* Each ends in a zero */
  th3buffer databases; /* th3database */
  th3buffer marks;     /* For each state, the operation that committed it; -1 for the first */
  th3buffer contents;  /* th3content, for each state and database */
  th3buffer liveStates;
} th3findings;

extern th3findings th3found;
void th3findingsFree(void);

#define TH3_DATABASE_COUNT TH3_LENGTH(&th3found.databases, th3database)
const char *th3databasePath(int i);

/*
** fault_rewind.c
*/

void th3checkpointTake(th3state *p, th3checkpoint *pCheckpoint);
void th3checkpointFree(th3checkpoint *pCheckpoint);
unsigned long th3workDone(void);

/* Take away the heap limits that a test has set, which are not meant for the harness. */
void th3liftHeapLimits(void);

typedef void (*th3experiment)(th3state *p, const th3subject *pSubject, void *pArg);

/*
** Run xRun, which may use up the subject's starting state, and be in that state afterwards or able
** to get back to it. With `learns`, all of th3found is kept, and otherwise only its facts.
*/
void th3runFromStart(th3state *p, const th3subject *pSubject, th3experiment xRun, void *pArg,
                     int learns);

/* Be in the subject's starting state. */
void th3returnToStart(th3state *p, const th3subject *pSubject);

/* For a subject in C, go from its checkpoint to its starting state. */
void th3prepareSubject(th3state *p, const th3subject *pSubject);

/* Open those of the subject's connections that are closed. */
void th3reopenConnections(th3state *p, const th3subject *pSubject);

/* Run the body of a subject, or its --recover block. */
void th3runBody(th3state *p, const th3subject *pSubject);
void th3runRecovery(th3state *p, const th3subject *pSubject);

/*
** fault_strike.c
*/

typedef enum th3phase {
  TH3_PHASE_IDLE,
  TH3_PHASE_TRIAL,
  TH3_PHASE_REFERENCE,
  TH3_PHASE_ARMED
} th3phase;

/* How much of a write that fails still goes through. */
typedef enum th3portion { TH3_WRITES_NOTHING, TH3_WRITES_PART, TH3_WRITES_ALL } th3portion;

typedef struct th3strikeState {
  th3phase phase;
  int kinds; /* Whose points are counted; one kind when armed */
  int isPaused;
  int point; /* From 1 */
  int persists;
  th3portion portion;
  int aSeen[TH3_FAULT_KINDS];
  int firstMark;       /* The operation before the body's first */
  int strikeMark;      /* The operation in which the fault last struck, or -1 */
  int endMark;         /* The operation that ended the attempt, or TH3_MARK_END */
  int mayReportInRows; /* The statement is a check, which lists a failed read as a finding */
  int isVacuum;
  int isCompiled; /* It got as far as running */
} th3strikeState;

extern th3strikeState th3strike;

/* Start and stop a phase. Set the other fields for TH3_PHASE_ARMED after starting it. */
void th3strikeBegin(th3state *p, th3phase phase, int kinds);
void th3strikeEnd(void);

/*
** fault_content.c
*/

/* Read a schema of an open connection. Unless pWhy is null, it gets what is wrong. */
void th3readContent(sqlite3 *db, const char *zSchema, th3content *pContent, th3buffer *pWhy);

/* The same for all the databases of a connection that have no file. */
void th3readLiveContent(sqlite3 *db, th3liveState *pState, th3buffer *pWhy);

/* The first letter of a schema's journal mode, or 0. */
int th3journalMode(sqlite3 *db, const char *zSchema);

/* Call xVisit for each database of a connection; zPath is empty for one without a file. */
void th3eachDatabase(sqlite3 *db,
                     void (*xVisit)(sqlite3 *db, const char *zSchema, const char *zPath,
                                    void *pArg),
                     void *pArg);

/* True if zFile is the database at zPath, or its journal or WAL. */
int th3belongsTo(const char *zFile, const char *zPath);

/* Open, read and close a database, which rolls back a hot journal or checkpoints a WAL. */
void th3recoverDatabase(th3state *p, const char *zPath);

/*
** What a database holds once recovered. pFiles is what storage holds now, and no connection is
** open. Unless pWhy is null, it gets what is wrong.
*/
void th3examine(th3state *p, const th3buffer *pFiles, const char *zPath, th3content *pContent,
                th3buffer *pWhy);

/* Contents already read, by a hash of the bytes. It lasts for a module. */
extern th3buffer th3examined;

/*
** fault_reference.c
*/

/* The experiments that fill in th3found: the body first, then its starting state. */
void th3learnStates(th3state *p, const th3subject *pSubject, void *pArg);
void th3learnStart(th3state *p, const th3subject *pSubject, void *pArg);

/* During the reference run: around each operation, and before a connection closes. */
void th3referenceBefore(th3state *p);
void th3referenceAfter(th3state *p, sqlite3 *db);
void th3referenceAtClose(sqlite3 *db);

/* Roll back each connection's open transaction. Returns the first failure. */
int th3rollBackAll(th3state *p);

/*
** fault_judge.c
*/

/* With no fault: note whether each connection could read its schema again, as it must after one. */
void th3noteDamage(th3state *p);

/* Why the integrity and content checks do not apply to some database after this kind, or null. */
const char *th3whyUnchecked(int kind);

/* True if a file belongs to a database whose commits are not synced. */
int th3hasUnsyncedCommits(const char *zFile);

/* True if no database may rightly be corrupt after this kind of fault. */
int th3isSafeFrom(int kind);

/* Check the open connections after a fault. `isThorough` also reads their files through them. */
void th3judgeConnections(th3state *p, const th3subject *pSubject, int kind, int mark,
                         int isThorough);

/* Check the files, which are pFiles and are on storage, after a fault in the operation `mark`. */
void th3judgeFiles(th3state *p, const th3subject *pSubject, int kind, int mark,
                   const th3buffer *pFiles);

/*
** fault_loop.c and fault_save.c
*/

/* Decides which attempts of a loop run. The loop is walked twice: once to count, once to run. */
typedef struct th3picker {
  int kind;
  int isCounting;
  long nLeft, nWanted;
  th3u64 random;
} th3picker;

/* Call between the two walks. */
void th3pickerCounted(th3state *p, th3picker *pPicker);

/* True if this attempt is to run. It then has its id: the point, and zVariant or `pattern`. */
int th3pick(th3state *p, th3picker *pPicker, int point, const char *zVariant, int pattern);

/* Around an attempt that was picked. pFiles is what the fault left, for --save. */
void th3attemptBegins(th3state *p, const th3subject *pSubject);
void th3attemptEnds(th3state *p, int kind, int hasStruck, const th3buffer *pFiles);

void th3saveFiles(th3state *p, const th3buffer *pFiles);

/*
** powerloss.c and powerloss_model.c
*/

/* An experiment: log the body's storage calls, then try power loss after each. */
void th3tryPowerLoss(th3state *p, const th3subject *pSubject, void *pArg);

typedef enum th3changeType {
  TH3_CHANGE_WRITE,
  TH3_CHANGE_TRUNCATE,
  TH3_CHANGE_CREATE,
  TH3_CHANGE_DELETE,
  TH3_CHANGE_SYNC,
  TH3_CHANGE_SYNC_FOLDER,
  TH3_CHANGE_REPLACE /* The harness set the files; that is durable at once */
} th3changeType;

typedef struct th3change {
  th3changeType type;
  int mark;
  int iName;
  th3i64 offset; /* Or the new size */
  int n;
  int iData; /* Where a write's bytes start; for a replacement, which snapshot */
} th3change;

/* All that happened to storage, in order. It starts with a replacement. */
typedef struct th3changeLog {
  th3buffer changes;
  th3buffer data;
  th3buffer names;     /* Pointers to paths */
  th3buffer snapshots; /* th3buffer */
} th3changeLog;

/* Storage at one moment of a log: what is durable, and what is still pending. */
typedef struct th3disk {
  const th3changeLog *pLog;
  int device, sectorSize;
  th3buffer names, files, pending;
} th3disk;

/* What becomes of the pending changes. */
typedef enum th3fateRule {
  TH3_KEEP_NONE,
  TH3_KEEP_ALL,
  TH3_LOSE_ONE,   /* All are kept but the one chosen */
  TH3_DAMAGE_ONE, /* All are kept, but one sector of the one chosen is not */
  TH3_AT_RANDOM
} th3fateRule;

void th3diskInit(th3disk *pDisk, const th3changeLog *pLog, const th3config *pConfig);
void th3diskApply(th3disk *pDisk, const th3change *pChange);
int th3diskPendingCount(const th3disk *pDisk);

/* The files that power loss leaves now. */
void th3diskCrash(const th3disk *pDisk, th3fateRule rule, int iChosen, th3u64 *pRandom,
                  th3buffer *pFiles);
void th3diskFree(th3disk *pDisk);

#endif
#endif
