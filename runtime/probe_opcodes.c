/*
** The probes that show what a statement is compiled to.
*/
#include "probe.h"

#ifndef TH3_OMIT_DAMAGE

/* The names that th3_watch() was given, which spaces set apart. */
static th3buffer th3watchedOpcodes;

void th3probeForgetOpcodes(void) { th3bufferFree(&th3watchedOpcodes); }

static int th3probeChooseOpcodes(const th3probeCall *c) {
  int i;
  th3bufferSet(&th3watchedOpcodes, th3argText(c, 0));
  for (i = 0; i < th3watchedOpcodes.n; i++) {
    if (th3watchedOpcodes.z[i] == '\n') th3watchedOpcodes.z[i] = ' ';
  }
  return SQLITE_OK;
}

static int th3probeOpcodes(const th3probeCall *c) {
  th3buffer list = {0, 0, 0};
  sqlite3_stmt *pStmt = 0;
  int rc =
      sqlite3_prepare_v2(c->db, th3format(c->p, "EXPLAIN %s", th3argText(c, 0)), -1, &pStmt, 0);
  while (pStmt && sqlite3_step(pStmt) == SQLITE_ROW) {
    const char *zName = (const char *)sqlite3_column_text(pStmt, 1);
    if (zName && th3hasWord(th3bufferText(&th3watchedOpcodes), zName, (int)strlen(zName))) {
      th3resultAppendText(&list, zName, 0);
    }
  }
  if (pStmt) rc = sqlite3_finalize(pStmt);
  th3answerText(c, &list);
  return rc;
}

const th3probeEntry th3opcodeProbes[] = {{"th3_watch", 1, 1, th3probeChooseOpcodes},
                                         {"th3_opcodes", 1, 1, th3probeOpcodes},
                                         {"", 0, 0, 0}};

#endif
