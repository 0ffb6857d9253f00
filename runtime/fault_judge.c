/*
** Judging what a fault has left, against the states of the reference run.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

#define TH3_STATE_COUNT TH3_LENGTH(&th3found.marks, int)

/* Of the states that a database may be in, the first and last that it matches. */
typedef struct th3match {
  int first, last; /* -1 if it matches none, or is not checked */
} th3match;

static const th3promise *th3promiseAt(int iDatabase) {
  return &TH3_ITEMS(&th3found.databases, th3database)[iDatabase].worst;
}

static const th3content *th3contentAt(int iState, int iDatabase) {
  return TH3_ITEMS(&th3found.contents, th3content) + iState * TH3_DATABASE_COUNT + iDatabase;
}

static TH3_SHARED int th3isInState(int iState, int iDatabase, const th3content *pContent) {
  return th3contentAt(iState, iDatabase)->digest == pContent->digest;
}

static int th3changesAt(int iState, int iDatabase) {
  return !th3isInState(iState, iDatabase, th3contentAt(iState - 1, iDatabase));
}

/* What holds of a database in every state of the reference run: the worst of these. */
typedef enum th3health { TH3_UNREADABLE, TH3_READABLE, TH3_SOUND } th3health;

static th3health th3always(int iDatabase) {
  th3health always = TH3_SOUND;
  int i;
  for (i = 0; i < TH3_STATE_COUNT; i++) {
    const th3content *pContent = th3contentAt(i, iDatabase);
    if (!pContent->isReadable) return TH3_UNREADABLE;
    if (!pContent->isSound) always = TH3_READABLE;
  }
  return always;
}

static int th3isChecked(int iDatabase, int kind) {
  return !th3found.facts.isDisturbed &&
         !(th3promiseAt(iDatabase)->corruptingFaults & (1 << kind)) &&
         th3always(iDatabase) != TH3_UNREADABLE;
}

int th3hasUnsyncedCommits(const char *zFile) {
  int i = 0;
  while (i < TH3_DATABASE_COUNT && !th3belongsTo(zFile, th3databasePath(i))) i++;
  return i < TH3_DATABASE_COUNT && th3promiseAt(i)->durability == TH3_MAY_LOSE_ANY;
}

int th3isSafeFrom(int kind) {
  int i;
  for (i = 0; i < TH3_DATABASE_COUNT; i++) {
    if (th3promiseAt(i)->corruptingFaults & (1 << kind)) return 0;
  }
  return !th3found.facts.isLiveUnsafe;
}

const char *th3whyUnchecked(int kind) {
  int i;
  for (i = 0; i < TH3_DATABASE_COUNT; i++) {
    int faults = th3promiseAt(i)->corruptingFaults;
    if (!(faults & (1 << kind))) continue;
    if (faults == TH3_FAULT_ALL) return "a database has no journal, or its settings are unknown";
    if (faults == TH3_STORAGE_FAULTS) return "a database has its journal in memory";
    if (th3self.pConfig->device & SQLITE_IOCAP_SAFE_APPEND) {
      return "synchronous is too low, or an old journal is overwritten on a safe_append device";
    }
    return "synchronous is OFF, or below FULL with a rollback journal";
  }
  if (th3found.facts.isLiveUnsafe) return "a database without a file has no journal";
  if (th3found.facts.isDisturbed) return "reading its databases changes what the case does";
  for (i = 0; i < TH3_DATABASE_COUNT; i++) {
    if (th3always(i) == TH3_UNREADABLE) return "a database cannot be read even without a fault";
    if (th3always(i) != TH3_SOUND)
      return "integrity_check fails even without a fault; content is checked";
  }
  if (th3property(&th3self, "OMIT_INTEGRITY_CHECK"))
    return "the build has no integrity_check; content is checked";
  return 0;
}

/* The states that may follow a fault in an operation: the last one before it, and its own. */
static void th3window(int mark, int *pFirst, int *pLast) {
  const int *aMark = TH3_ITEMS(&th3found.marks, int);
  int i = 0;
  while (i + 1 < TH3_STATE_COUNT && aMark[i + 1] < mark) i++;
  *pFirst = i;
  while (i + 1 < TH3_STATE_COUNT && aMark[i + 1] == mark) i++;
  *pLast = i;
}

/* Power loss may also undo acknowledged commits, as far as the settings say. */
static int th3earliestAfterPowerLoss(int iDatabase, int first) {
  th3durability durability = th3promiseAt(iDatabase)->durability;
  if (durability == TH3_DURABLE) return first;
  if (durability == TH3_MAY_LOSE_ANY) return 0;
  while (first > 0 && !th3changesAt(first, iDatabase)) first--;
  return TH3_MAX(first - 1, 0);
}

static th3match th3judgeContent(th3state *p, int iDatabase, const th3content *pContent,
                                const th3buffer *pWhy, int kind, int mark) {
  const char *zName = th3namesShow(th3databasePath(iDatabase));
  th3match match = {-1, -1};
  int i, first, last, earliest = -1;
  th3window(mark, &first, &last);
  if (kind == TH3_KIND_CRASH) first = th3earliestAfterPowerLoss(iDatabase, first);
  for (i = TH3_STATE_COUNT - 1; i >= 0; i--) {
    if (!th3isInState(i, iDatabase, pContent)) continue;
    earliest = i;
    if (i < first || i > last) continue;
    match.first = i;
    if (match.last < 0) match.last = i;
  }
  if (!pContent->isReadable || (!pContent->isSound && th3always(iDatabase) == TH3_SOUND)) {
    th3error(p, "%s is corrupt: %s", zName, pWhy->z);
  } else if (match.first < 0) {
    th3error(p,
             earliest < 0       ? "%s holds content that the clean run never committed"
             : earliest < first ? "%s has lost a commit that SQLite had acknowledged"
                                : "%s holds a commit that had not yet been asked for",
             zName);
  }
  return match;
}

/* A commit that changed several databases under one super-journal is in all of them or in none. */
static void th3judgeAgreement(th3state *p, const th3match *aMatch, int mark) {
  int iState, i, first, last;
  th3window(mark, &first, &last);
  for (iState = TH3_MAX(first, 1); iState <= last; iState++) {
    int iWith = -1, iWithout = -1;
    for (i = 0; i < TH3_DATABASE_COUNT; i++) {
      if (aMatch[i].first < 0 || th3promiseAt(i)->commitsAlone || !th3changesAt(iState, i))
        continue;
      if (aMatch[i].first >= iState) iWith = i;
      if (aMatch[i].last < iState) iWithout = i;
    }
    if (iWith >= 0 && iWithout >= 0) {
      th3error(p, "attached databases disagree: %s lacks a commit that another has",
               th3namesShow(th3databasePath(iWithout)));
    }
  }
}

static TH3_SHARED void th3notAtomic(th3state *p, const char *zWhat) {
  th3error(p, "not atomic: %s is neither as it was before the case nor as it is after", zWhat);
}

void th3judgeFiles(th3state *p, const th3subject *pSubject, int kind, int mark,
                   const th3buffer *pFiles) {
  th3buffer matches = {0, 0, 0}, why = {0, 0, 0};
  int i, isAllBefore = 1, isAllAfter = 1, isAtomic = pSubject->flags & TH3_FAULT_ATOMIC;
  for (i = 0; i < TH3_DATABASE_COUNT; i++) {
    th3match match = {-1, -1};
    th3content content;
    /* Even a database that may be corrupt must not crash SQLite. */
    int isChecked = th3isChecked(i, kind), needsWhy = isChecked && th3always(i) == TH3_SOUND;
    th3examine(p, pFiles, th3databasePath(i), &content, needsWhy ? &why : 0);
    if (isChecked) match = th3judgeContent(p, i, &content, &why, kind, mark);
    if (isChecked && isAtomic) {
      int isBefore = th3isInState(0, i, &content),
          isAfter = th3isInState(TH3_STATE_COUNT - 1, i, &content);
      if (!isBefore && !isAfter) th3notAtomic(p, th3namesShow(th3databasePath(i)));
      isAllBefore &= isBefore;
      isAllAfter &= isAfter;
    }
    th3bufferAppend(&matches, &match, (int)sizeof(match));
  }
  if (!th3outOfMemory && i > 1) th3judgeAgreement(p, TH3_ITEMS(&matches, th3match), mark);
  if (!isAllBefore && !isAllAfter) th3notAtomic(p, "the set of databases");
  th3bufferFree(&matches);
  th3bufferFree(&why);
}

static int th3probeConnection(sqlite3 *db) {
  return th3query(db, 0, "SELECT 1 FROM sqlite_master LIMIT 1");
}

void th3noteDamage(th3state *p) {
  int i;
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    sqlite3 *db = p->aConnection[i].db;
    if (!db) continue;
    th3query(db, 0, "PRAGMA writable_schema = RESET");
    if (th3probeConnection(db) != SQLITE_OK) th3found.facts.meetsDamage = 1;
  }
}

/* Temporary and in-memory databases can only be read through their own connection. */
static void th3judgeLiveContent(th3state *p, const th3subject *pSubject, int iDb, int mark) {
  const th3liveState *aState = TH3_ITEMS(&th3found.liveStates, th3liveState);
  const th3liveState *pStart = 0, *pBefore = 0, *pEnd = 0;
  th3buffer why = {0, 0, 0};
  th3liveState now;
  long allowedParts = 0;
  int i, j, n = TH3_LENGTH(&th3found.liveStates, th3liveState), hasAny = 0;
  for (i = 0; i < n; i++) {
    if (aState[i].iDb != iDb) continue;
    if (!aState[i].content.isSound) return;
    hasAny |= aState[i].content.digest != 0;
    if (aState[i].mark < 0) pStart = aState + i;
    if (aState[i].mark < mark && (!pBefore || aState[i].mark > pBefore->mark)) pBefore = aState + i;
    if (!pEnd || aState[i].mark > pEnd->mark) pEnd = aState + i;
  }
  if (!hasAny) return;
  th3readLiveContent(p->aConnection[iDb].db, &now, &why);
  for (i = 0; i < n; i++) {
    if (aState[i].iDb == iDb && (aState + i == pBefore || aState[i].mark == mark)) {
      for (j = 0; j < TH3_LIVE_PARTS; j++)
        allowedParts |= (long)(aState[i].aPart[j] == now.aPart[j]) << j;
    }
  }
  if (!now.content.isSound) {
    th3error(p, "a database without a file is corrupt: %s", why.z);
  } else if (pSubject->hasC) {
    /* C can commit to these with nothing to show for it, so the states are not all known. */
  } else if (allowedParts != (1L << TH3_LIVE_PARTS) - 1) {
    th3error(p,
             "a database without a file holds content that the clean run had not committed then");
  } else if ((pSubject->flags & TH3_FAULT_ATOMIC) && now.content.digest != pEnd->content.digest &&
             now.content.digest != (pStart ? pStart->content.digest : 0)) {
    th3notAtomic(p, "a database without a file");
  }
  th3bufferFree(&why);
}

typedef struct th3cacheCheck {
  int kind, mark;
} th3cacheCheck;

/* The files may be right while a connection's cache of them is not. */
static void th3judgeCache(sqlite3 *db, const char *zSchema, const char *zPath, void *pArg) {
  const th3cacheCheck *pCheck = (th3cacheCheck *)pArg;
  th3buffer why = {0, 0, 0};
  th3content content;
  int i;
  for (i = 0; i < TH3_DATABASE_COUNT; i++) {
    if (strcmp(zPath, th3databasePath(i)) != 0 || !th3isChecked(i, pCheck->kind)) continue;
    th3readContent(db, zSchema, &content, &why);
    /* The test's own limits and locks may stop a read, and its pragmas may fail a check. */
    if (!content.isReadable && strcmp(th3bufferText(&why), sqlite3_errstr(SQLITE_CORRUPT)) != 0)
      continue;
    content.isSound = content.isReadable;
    th3judgeContent(&th3self, i, &content, &why, pCheck->kind, pCheck->mark);
  }
  th3bufferFree(&why);
}

void th3judgeConnections(th3state *p, const th3subject *pSubject, int kind, int mark,
                         int isThorough) {
  int mustWork = th3isSafeFrom(kind) && !th3found.facts.meetsDamage && !th3found.facts.isDisturbed;
  int i, nOpen = 0, rc = th3rollBackAll(p);
  th3cacheCheck check;
  check.kind = kind;
  check.mark = mark;
  if (rc != SQLITE_OK && rc != SQLITE_AUTH && mustWork) {
    th3error(p, "ROLLBACK fails after the fault has stopped: %r", rc);
  }
  for (i = 0; i < TH3_CONNECTIONS; i++) nOpen += p->aConnection[i].db != 0;
  for (i = 0; i < TH3_CONNECTIONS; i++) {
    sqlite3 *db = p->aConnection[i].db;
    if (!db) continue;
    rc = th3probeConnection(db) & 0xff;
    /* Another connection may hold an exclusive lock for good. */
    if (!mustWork || rc == SQLITE_AUTH || (rc == SQLITE_BUSY && nOpen > 1)) continue;
    if (rc != SQLITE_OK) {
      th3error(p, "connection %d does not work after the fault has stopped: %r %s", i, rc,
               sqlite3_errmsg(db));
    }
    th3judgeLiveContent(p, pSubject, i, mark);
    if (isThorough) th3eachDatabase(db, th3judgeCache, &check);
  }
}

#endif
