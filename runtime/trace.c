/*
** --trace: statements, storage calls, locks and marks, kept in order for the table th3_trace.
*/
#include "trace.h"

#ifndef TH3_OMIT_TRACE

#ifdef TH3_WEAK_SYMBOLS
#pragma weak sqlite3_trace_v2
#endif

#ifndef TH3_TRACE_LIMIT
#ifdef TH3_HEAP_SIZE
#define TH3_TRACE_LIMIT (TH3_HEAP_SIZE / 8)
#else
#define TH3_TRACE_LIMIT 16777216
#endif
#endif

/* Values of traceState. Until a module first uses --trace, its connections have no th3_trace. */
enum { TH3_TRACE_UNUSED, TH3_TRACE_OFF, TH3_TRACE_ON };

const char *const th3eventKinds[4] = {"statement", "storage", "lock", "mark"};

static void th3eventInit(th3event *pEvent, th3eventKind kind, const char *zName, sqlite3 *db) {
  int i;
  memset(pEvent, 0, sizeof(*pEvent));
  pEvent->kind = kind;
  pEvent->zName = zName;
  pEvent->type = SQLITE_NULL;
  pEvent->iDb = -1;
  for (i = 0; db && i < TH3_CONNECTIONS; i++) {
    if (th3self.aConnection[i].db == db) pEvent->iDb = i;
  }
}

static void th3eventSetText(th3event *pEvent, const char *z) {
  pEvent->type = z ? SQLITE_TEXT : SQLITE_NULL;
  pEvent->zValue = z;
  pEvent->nValue = z ? (int)strlen(z) : 0;
}

/* A stored event is the structure, then its name, file and value, each with a zero after it. */
int th3eventRead(const th3buffer *pTrace, int offset, th3event *pEvent) {
  const char *z = pTrace->z + offset + sizeof(*pEvent);
  memcpy(pEvent, pTrace->z + offset, sizeof(*pEvent));
  if (pEvent->zName) pEvent->zName = z;
  z += strlen(z) + 1;
  if (pEvent->zFile) pEvent->zFile = z;
  pEvent->zValue = z += strlen(z) + 1;
  return (int)(z - pTrace->z) + pEvent->nValue + 1;
}

/* For `make --trace-file`. src/authoring/trace_file.rs reads the fields. */
static void th3eventSend(th3state *p, const th3event *pEvent, int isFirst) {
  th3buffer value = {0, 0, 0};
  if (pEvent->type == SQLITE_INTEGER) {
    th3bufferFormat(&value, "%lld", pEvent->integer);
  } else if (pEvent->type == SQLITE_FLOAT) {
    char z[40];
    sqlite3_snprintf((int)sizeof(z), z, "%!.17g", pEvent->real);
    th3bufferSet(&value, z);
  } else if (pEvent->type == SQLITE_BLOB) {
    th3appendHex(&value, pEvent->zValue, pEvent->nValue);
  } else {
    th3bufferAppend(&value, pEvent->zValue, pEvent->nValue);
  }
  th3record("note", "ssdssdsldddb", "event", p->now.id.z, isFirst, th3eventKinds[pEvent->kind],
            pEvent->zName, pEvent->iDb, pEvent->zFile, pEvent->start, pEvent->amount, pEvent->rc,
            pEvent->type, value.n, value.z);
  th3bufferFree(&value);
}

static void th3eventAdd(th3state *p, const th3event *pEvent) {
  th3buffer *pTrace = &p->now.trace;
  int nBefore = pTrace->n;
  if (p->now.traceState != TH3_TRACE_ON) return;
  th3bufferAppend(pTrace, pEvent, (int)sizeof(*pEvent));
  th3bufferFormat(pTrace, "%s%c%s%c", pEvent->zName, 0, pEvent->zFile, 0);
  if (pEvent->nValue >= TH3_TRACE_LIMIT - pTrace->n) {
    /* Checks on part of a trace could pass, so the module stops, whichever case is selected. */
    p->now.traceState = TH3_TRACE_OFF;
    th3abandon(p, "the trace overflowed its %ld bytes: trace less, or raise TH3_TRACE_LIMIT",
               (long)TH3_TRACE_LIMIT);
  } else {
    if (p->mode == TH3_MODE_LIVE && th3optionHint("trace", 0))
      th3eventSend(p, pEvent, nBefore == 0);
    th3bufferFormat(pTrace, "%.*s%c", pEvent->nValue, pEvent->zValue, 0);
    if (!th3outOfMemory) return;
  }
  th3bufferTruncate(pTrace, nBefore);
}

static int th3traceStatement(unsigned type, void *pArg, void *pStmt, void *zSql) {
  th3event event;
  (void)type;
  if (th3hidden) return 0;
  th3eventInit(&event, TH3_EVENT_STATEMENT, 0, sqlite3_db_handle((sqlite3_stmt *)pStmt));
  th3eventSetText(&event, (const char *)zSql);
  th3eventAdd((th3state *)pArg, &event);
  return 0;
}

/* Null for a call that is not about a lock. */
static const char *th3lockName(const th3call *pCall) {
  static const char *const azLevel[] = {"NONE", "SHARED", "RESERVED", "PENDING", "EXCLUSIVE"};
  int level = pCall->flags;
  if (pCall->method == TH3_SHM_LOCK) {
    level = (level & SQLITE_SHM_UNLOCK)   ? SQLITE_LOCK_NONE
            : (level & SQLITE_SHM_SHARED) ? SQLITE_LOCK_SHARED
                                          : SQLITE_LOCK_EXCLUSIVE;
  } else if (pCall->method != TH3_LOCK && pCall->method != TH3_UNLOCK) {
    return 0;
  }
  return level >= 0 && level < TH3_COUNT(azLevel) ? azLevel[level] : 0;
}

static int th3traceCall(void *pArg, th3call *pCall) {
  const char *zLock = th3lockName(pCall);
  th3event event;
  /* The sorter's files may be used by other threads, whose calls have no place in the order. */
  if (!pCall->isDone || (pCall->openFlags & SQLITE_OPEN_TEMP_JOURNAL)) return SQLITE_OK;
  th3eventInit(&event, zLock ? TH3_EVENT_LOCK : TH3_EVENT_STORAGE, th3methodName(pCall->method), 0);
  th3eventSetText(&event, zLock);
  if (!zLock) event.type = SQLITE_INTEGER;
  event.integer = pCall->flags;
  event.zFile = pCall->zPath ? th3namesShow(pCall->zPath) : 0;
  event.start = pCall->offset;
  event.amount = pCall->amount;
  event.rc = pCall->rc;
  th3eventAdd((th3state *)pArg, &event);
  return SQLITE_OK;
}

static void th3markFunction(sqlite3_context *pContext, int nArg, sqlite3_value **apArg) {
  th3event event;
  (void)nArg;
  /* First, as reading a value can change its encoding. */
  sqlite3_result_value(pContext, apArg[1]);
  if (th3hidden) return;
  th3hide();
  th3eventInit(&event, TH3_EVENT_MARK, (const char *)sqlite3_value_text(apArg[0]),
               sqlite3_context_db_handle(pContext));
  event.type = sqlite3_value_type(apArg[1]);
  if (event.type == SQLITE_INTEGER) event.integer = sqlite3_value_int64(apArg[1]);
  if (event.type == SQLITE_FLOAT) event.real = sqlite3_value_double(apArg[1]);
  if (event.type == SQLITE_TEXT) event.zValue = (const char *)sqlite3_value_text(apArg[1]);
  if (event.type == SQLITE_BLOB) event.zValue = (const char *)sqlite3_value_blob(apArg[1]);
  if (event.zValue) event.nValue = sqlite3_value_bytes(apArg[1]);
  th3unhide();
  if (event.type == SQLITE_TEXT && !event.zValue) {
    sqlite3_result_error_nomem(pContext);
  } else {
    th3eventAdd(&th3self, &event);
  }
}

static void th3traceEquip(th3state *p, sqlite3 *db) {
#ifdef SQLITE_INNOCUOUS
  const int flags = SQLITE_UTF8 | SQLITE_INNOCUOUS;
#else
  const int flags = SQLITE_UTF8;
#endif
  int rc;
  /* Replay may have gone back to before the module's first --trace. */
  if (p->now.traceState == TH3_TRACE_UNUSED) return;
  rc = TH3_LINKED(sqlite3_trace_v2) ? th3traceTableCreate(db) : SQLITE_NOTFOUND;
  if (rc == SQLITE_OK)
    rc = sqlite3_create_function(db, "th3_mark", 2, flags, 0, th3markFunction, 0, 0);
  if (rc == SQLITE_OK) rc = sqlite3_trace_v2(db, SQLITE_TRACE_STMT, th3traceStatement, p);
  if (rc == SQLITE_NOTFOUND) {
    th3abandon(p, "a trace needs an SQLite without OMIT_TRACE and OMIT_VIRTUALTABLE");
  } else if (rc != SQLITE_OK) {
    th3abandon(p, "cannot set up the trace: %r", rc);
  }
}

static void th3traceEnd(th3state *p) {
  p->now.traceState = TH3_TRACE_UNUSED;
  th3bufferFree(&p->now.trace);
}

void th3trace(th3state *p, int enable) {
  static const th3addon addon = {th3traceEquip, th3traceEnd};
  int isFirst = p->now.traceState == TH3_TRACE_UNUSED;
  p->now.traceState = TH3_TRACE_OFF;
  if (isFirst) th3useAddon(p, TH3_ADDON_TRACE, &addon);
  if (enable) {
    th3bufferClear(&p->now.trace);
    p->now.traceState = TH3_TRACE_ON;
  }
  th3layerWatch(TH3_WATCH_TRACE, th3traceCall, p);
}

void th3traceMark(th3state *p, const char *zName, sqlite3_int64 value) {
  th3event event;
  th3eventInit(&event, TH3_EVENT_MARK, zName, 0);
  event.type = SQLITE_INTEGER;
  event.integer = value;
  th3eventAdd(p, &event);
}

void th3traceMarkText(th3state *p, const char *zName, const char *zValue) {
  th3event event;
  th3eventInit(&event, TH3_EVENT_MARK, zName, 0);
  th3eventSetText(&event, zValue);
  th3eventAdd(p, &event);
}

#else

void th3trace(th3state *p, int enable) {
  (void)enable;
  th3abandon(p, "this test needs the traces that TH3_OMIT_TRACE, SQLITE_OMIT_TRACE or "
                "SQLITE_OMIT_VIRTUALTABLE leaves out");
}

void th3traceMark(th3state *p, const char *zName, sqlite3_int64 value) {
  (void)p;
  (void)zName;
  (void)value;
}

void th3traceMarkText(th3state *p, const char *zName, const char *zValue) {
  (void)zValue;
  th3traceMark(p, zName, 0);
}

#endif
