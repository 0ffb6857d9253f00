/*
** The table th3_trace: a view of harness memory, so that reading it leaves no trace on storage.
*/
#include "trace.h"

#ifndef TH3_OMIT_TRACE

#ifdef TH3_WEAK_SYMBOLS
#pragma weak sqlite3_create_module
#pragma weak sqlite3_declare_vtab
#endif

enum {
  TH3_COLUMN_SEQ,
  TH3_COLUMN_KIND,
  TH3_COLUMN_NAME,
  TH3_COLUMN_VALUE,
  TH3_COLUMN_DB,
  TH3_COLUMN_FILE,
  TH3_COLUMN_START,
  TH3_COLUMN_AMOUNT
};

typedef struct th3traceCursor {
  sqlite3_vtab_cursor base;
  int seq, offset;
  int end; /* A query does not see the events that it causes */
} th3traceCursor;

static int th3traceTableConnect(sqlite3 *db, void *pArg, int nWord, const char *const *azWord,
                                sqlite3_vtab **ppTable, char **pzError) {
  int rc =
      sqlite3_declare_vtab(db, "CREATE TABLE x(seq INTEGER, kind TEXT, name TEXT, value, "
                               "db INTEGER, file TEXT, start INTEGER, amount INTEGER, rc INTEGER)");
  (void)pArg;
  (void)nWord;
  (void)azWord;
  (void)pzError;
  if (rc != SQLITE_OK) return rc;
  *ppTable = (sqlite3_vtab *)th3alloc(sizeof(**ppTable));
  return *ppTable ? SQLITE_OK : SQLITE_NOMEM;
}

static int th3traceTableDisconnect(sqlite3_vtab *pTable) {
  th3free(pTable);
  return SQLITE_OK;
}

static int th3traceTablePlan(sqlite3_vtab *pTable, sqlite3_index_info *pInfo) {
  (void)pTable;
  pInfo->estimatedCost = 1000;
  return SQLITE_OK;
}

static int th3traceTableOpen(sqlite3_vtab *pTable, sqlite3_vtab_cursor **ppCursor) {
  th3traceCursor *pCursor = (th3traceCursor *)th3alloc(sizeof(*pCursor));
  (void)pTable;
  if (!pCursor) return SQLITE_NOMEM;
  pCursor->end = th3self.now.trace.n;
  *ppCursor = &pCursor->base;
  return SQLITE_OK;
}

static int th3traceTableClose(sqlite3_vtab_cursor *pCursor) {
  th3free(pCursor);
  return SQLITE_OK;
}

static int th3traceTableRewind(sqlite3_vtab_cursor *pBase, int plan, const char *zPlan, int nArg,
                               sqlite3_value **apArg) {
  th3traceCursor *pCursor = (th3traceCursor *)pBase;
  (void)plan;
  (void)zPlan;
  (void)nArg;
  (void)apArg;
  pCursor->seq = 1;
  pCursor->offset = 0;
  return SQLITE_OK;
}

static int th3traceTableNext(sqlite3_vtab_cursor *pBase) {
  th3traceCursor *pCursor = (th3traceCursor *)pBase;
  th3event event;
  pCursor->offset = th3eventRead(&th3self.now.trace, pCursor->offset, &event);
  pCursor->seq++;
  return SQLITE_OK;
}

static int th3traceTableIsAtEnd(sqlite3_vtab_cursor *pBase) {
  const th3traceCursor *pCursor = (th3traceCursor *)pBase;
  return pCursor->offset >= pCursor->end;
}

static void th3traceTableValue(sqlite3_context *pOut, const th3event *pEvent) {
  switch (pEvent->type) {
  case SQLITE_INTEGER: sqlite3_result_int64(pOut, pEvent->integer); break;
  case SQLITE_FLOAT: sqlite3_result_double(pOut, pEvent->real); break;
  case SQLITE_TEXT:
    sqlite3_result_text(pOut, pEvent->zValue, pEvent->nValue, SQLITE_TRANSIENT);
    break;
  case SQLITE_BLOB:
    sqlite3_result_blob(pOut, pEvent->zValue, pEvent->nValue, SQLITE_TRANSIENT);
    break;
  default: break;
  }
}

static int th3traceTableColumn(sqlite3_vtab_cursor *pBase, sqlite3_context *pOut, int iColumn) {
  const th3traceCursor *pCursor = (th3traceCursor *)pBase;
  th3event event;
  th3eventRead(&th3self.now.trace, pCursor->offset, &event);
  if (iColumn >= TH3_COLUMN_FILE && event.kind != TH3_EVENT_STORAGE &&
      event.kind != TH3_EVENT_LOCK) {
    return SQLITE_OK;
  }
  switch (iColumn) {
  case TH3_COLUMN_SEQ: sqlite3_result_int(pOut, pCursor->seq); break;
  case TH3_COLUMN_KIND:
    sqlite3_result_text(pOut, th3eventKinds[event.kind], -1, SQLITE_STATIC);
    break;
  case TH3_COLUMN_NAME: sqlite3_result_text(pOut, event.zName, -1, SQLITE_TRANSIENT); break;
  case TH3_COLUMN_VALUE: th3traceTableValue(pOut, &event); break;
  case TH3_COLUMN_DB:
    if (event.iDb >= 0) sqlite3_result_int(pOut, event.iDb);
    break;
  case TH3_COLUMN_FILE: sqlite3_result_text(pOut, event.zFile, -1, SQLITE_TRANSIENT); break;
  case TH3_COLUMN_START: sqlite3_result_int64(pOut, event.start); break;
  case TH3_COLUMN_AMOUNT: sqlite3_result_int(pOut, event.amount); break;
  default: sqlite3_result_int(pOut, event.rc); break;
  }
  return SQLITE_OK;
}

static int th3traceTableRowid(sqlite3_vtab_cursor *pBase, sqlite3_int64 *pRowid) {
  *pRowid = ((th3traceCursor *)pBase)->seq;
  return SQLITE_OK;
}

int th3traceTableCreate(sqlite3 *db) {
  static sqlite3_module module;
  module.xConnect = th3traceTableConnect;
  module.xDisconnect = th3traceTableDisconnect;
  module.xBestIndex = th3traceTablePlan;
  module.xOpen = th3traceTableOpen;
  module.xClose = th3traceTableClose;
  module.xFilter = th3traceTableRewind;
  module.xNext = th3traceTableNext;
  module.xEof = th3traceTableIsAtEnd;
  module.xColumn = th3traceTableColumn;
  module.xRowid = th3traceTableRowid;
  if (!TH3_LINKED(sqlite3_create_module)) return SQLITE_NOTFOUND;
  return sqlite3_create_module(db, "th3_trace", &module, 0);
}

#endif
