/*
** The script interpreter. Each command is a call of the C interface.
*/
#include "evaluate.h"

th3op th3scriptRead(th3cursor *pCursor, int *pLine, th3buffer *pArgument) {
  const th3chunk *pChunk = pCursor->pChunk;
  int at = pCursor->i, line = 0, n = 0, nNumber = 0;
  th3op op = pChunk->z ? (th3op)pChunk->z[at++] : TH3_OP_END;
  if (pArgument) th3bufferClear(pArgument);
  while (op != TH3_OP_END) {
    if (at == pChunk->n) {
      pChunk++;
      at = 0;
    }
    if (nNumber < 2) {
      int digit = pChunk->z[at++] - ' ';
      n = n * TH3_NUMBER_BASE + (digit < TH3_NUMBER_BASE ? digit : digit - TH3_NUMBER_BASE);
      if (digit < TH3_NUMBER_BASE && ++nNumber == 1) {
        line = n;
        n = 0;
      }
    } else if (n > 0) {
      int nPart = TH3_MIN(n, pChunk->n - at);
      if (pArgument) th3bufferAppend(pArgument, pChunk->z + at, nPart);
      at += nPart;
      n -= nPart;
    } else {
      break;
    }
  }
  if (pLine) *pLine = line;
  pCursor->pChunk = pChunk;
  pCursor->i = at;
  return op;
}

void th3scriptSkipBlock(th3cursor *pCursor) {
  int depth = 1;
  while (depth > 0) {
    th3op op = th3scriptRead(pCursor, 0, 0);
    if (op == TH3_OP_IF || op == TH3_OP_RECOVER) depth++;
    if (op == TH3_OP_ENDIF || op == TH3_OP_END_RECOVER) depth--;
    if (op == TH3_OP_END || (op == TH3_OP_ELSE && depth == 1)) return;
  }
}

/* The connection that a command names, or else the current one. */
static int th3scriptConnection(const th3state *p, const char *zArgument) {
  return *zArgument ? *zArgument - '0' : p->now.iDb;
}

static void th3scriptEvaluate(th3state *p, int iDb, int (*xEval)(th3state *, int, const char *)) {
  xEval(p, iDb, th3bufferText(&p->now.input));
  th3bufferClear(&p->now.input);
}

static void th3scriptCall(th3state *p, th3op op, const char *zIndex) {
  int line = p->line;
  int rc = p->pModule->aCall[th3parseNumber(&zIndex)](p);
  th3at(p, p->pModule->zFile, line);
  if (op == TH3_OP_ENTRY) th3caseEnd(p);
  if (rc != 0 && !th3faultEnded(p, rc)) {
    th3error(p, "%s returned %d", op == TH3_OP_ENTRY ? "the module" : "the function", rc);
  }
}

/* Gather the bytes of a database image, then store them. Both arguments start with a number. */
static void th3scriptFile(th3state *p, th3op op, const char *zArgument) {
  const char *z = zArgument;
  th3i64 number = th3parseNumber(&z);
  int rc;
#ifdef TH3_OMIT_IMAGES
  th3abandon(p, "this test needs the database images that TH3_OMIT_IMAGES leaves out");
  return;
#endif
  if (!*z++) return;
  if (op == TH3_OP_BYTES) {
    th3imageWrite(&p->pendingFile, number, z, p->argument.n - (int)(z - zArgument));
    return;
  }
  th3imageResize(&p->pendingFile, number);
  th3parkConnections(p, z);
  rc = th3fileStore(z, &p->pendingFile);
  if (rc != SQLITE_OK) th3error(p, "cannot write %s: %r", z, rc);
  th3imageFree(&p->pendingFile);
}

/* `make --bless` must know of the checks that pass too, to see that configurations agree. */
static void th3scriptNoteCheck(const th3state *p) {
  if (th3caseCounts(p) && th3optionHint("bless", 0)) {
    th3record("note", "sd", "check", p->line);
  }
}

static void th3scriptCheck(th3state *p, th3op op, const char *z) {
  int iDb = p->now.iDb;
  th3scriptNoteCheck(p);
  if (op == TH3_OP_PLAN) {
    th3testCheckPlan(p, iDb, th3bufferText(&p->now.input), z);
    p->now.isInputSpent = 1;
  } else if (op == TH3_OP_COMPARE) {
    th3theSuite.commands.xCompare(p, iDb, th3scriptConnection(p, z), th3bufferText(&p->now.input),
                                  z[1] != 0);
    th3bufferClear(&p->now.input);
  } else if (op == TH3_OP_ROWS) {
    th3theSuite.commands.xRows(p, iDb, th3bufferText(&p->now.input), z);
    th3bufferClear(&p->now.input);
  } else {
    th3scriptEvaluate(p, iDb, op == TH3_OP_JSON ? th3dbEvalJson : th3dbEval);
    switch (op) {
    case TH3_OP_GLOB: th3testCheckGlob(p, z); break;
    case TH3_OP_NOTGLOB: th3testCheckNotGlob(p, z); break;
    case TH3_OP_LOG: th3testCheckLog(p, z); break;
    default: th3testCheck(p, z); break;
    }
  }
}

static th3op th3scriptPeek(th3cursor cursor) {
  return cursor.pChunk->z ? (th3op)cursor.pChunk->z[cursor.i] : TH3_OP_END;
}

/* Run the calls that follow a --cases, whose SQL is the argument in hand. */
static void th3scriptCalls(th3state *p, th3cursor *pNext) {
  th3buffer call = {0, 0, 0}, tolerance = {0, 0, 0};
  th3cursor toleranceStep = p->now.tolerance;
  const char *zSql = th3bufferText(&p->argument);
  th3op op;
  th3scriptRead(&toleranceStep, 0, &tolerance);
  while ((op = th3scriptPeek(*pNext)) == TH3_OP_EXACT_CALL || op == TH3_OP_NEAR_CALL) {
    char *zExpected;
    th3scriptRead(pNext, &p->line, &call);
    if (th3mustStop(p) || th3faultIsOver(p)) break;
    zExpected = call.z + strcspn(call.z, "\n");
    *zExpected++ = 0;
    if (op == TH3_OP_EXACT_CALL) {
      th3scriptNoteCheck(p);
      th3theSuite.commands.xExactCall(p, p->now.iDb, zSql, call.z, zExpected);
    } else {
      th3theSuite.commands.xNearCall(p, p->now.iDb, zSql, call.z, zExpected, tolerance.z);
    }
  }
  th3bufferFree(&call);
  th3bufferFree(&tolerance);
}

static void th3scriptStep(th3state *p, th3op op, const th3cursor *pStep, th3cursor *pNext) {
  const char *z = th3bufferText(&p->argument);
  switch (op) {
  case TH3_OP_CASE:
    th3caseBegin(p, z);
    th3faultAtStep(p, op, pNext);
    break;
  case TH3_OP_SQL:
    if (p->now.isInputSpent) th3bufferClear(&p->now.input);
    p->now.isInputSpent = 0;
    if (p->now.input.n) {
      th3bufferAppend(&p->now.input, z, p->argument.n);
    } else {
      th3buffer empty = p->now.input;
      p->now.input = p->argument;
      p->argument = empty;
    }
    break;
  case TH3_OP_RESULT:
  case TH3_OP_JSON:
  case TH3_OP_GLOB:
  case TH3_OP_NOTGLOB:
  case TH3_OP_ROWS:
  case TH3_OP_PLAN:
  case TH3_OP_COMPARE:
  case TH3_OP_LOG: th3scriptCheck(p, op, z); break;
  case TH3_OP_CALLS: th3scriptCalls(p, pNext); break;
  case TH3_OP_TOLERANCE: p->now.tolerance = *pStep; break;
  case TH3_OP_RECORD: th3theSuite.commands.xRecord(p, p->now.iDb, z); break;
  case TH3_OP_STRESS: th3theSuite.commands.xStress(p, p->now.iDb, z); break;
  case TH3_OP_TRACE: th3theSuite.commands.xTrace(p, *z == '1'); break;
  case TH3_OP_RUN: th3scriptEvaluate(p, th3scriptConnection(p, z), th3dbRun); break;
  case TH3_OP_OPEN:
  case TH3_OP_NEW:
    th3dbClose(p, p->now.iDb);
    th3faultAtOpen(p, pStep);
    (op == TH3_OP_NEW ? th3dbNew : th3dbOpen)(p, p->now.iDb, z);
    break;
  case TH3_OP_DB: p->now.iDb = th3scriptConnection(p, z); break;
  case TH3_OP_CLOSE: th3dbClose(p, th3scriptConnection(p, z)); break;
  case TH3_OP_CLOSE_ALL: th3dbCloseAll(p); break;
  case TH3_OP_NULL: th3resultNull(p, z); break;
  case TH3_OP_COLUMN_NAMES: th3resultColumnNames(p, *z == '1'); break;
  case TH3_OP_PRINT: th3print(p, *z ? z : th3bufferText(&p->now.input)); break;
  case TH3_OP_IF:
    if (!th3property(p, z)) th3scriptSkipBlock(pNext);
    break;
  case TH3_OP_ELSE:
  case TH3_OP_RECOVER: th3scriptSkipBlock(pNext); break;
  case TH3_OP_CALL:
  case TH3_OP_ENTRY: th3scriptCall(p, op, z); break;
  case TH3_OP_BYTES:
  case TH3_OP_FILE: th3scriptFile(p, op, z); break;
  case TH3_OP_FAULT:
  case TH3_OP_NOFAULT: th3faultAtStep(p, op, pNext); break;
  case TH3_OP_END:
  case TH3_OP_DECLARE:
  case TH3_OP_EXACT_CALL:
  case TH3_OP_NEAR_CALL:
  case TH3_OP_ENDIF:
  case TH3_OP_END_RECOVER: break;
  }
}

void th3scriptRun(th3state *p, th3cursor *pCursor, const th3cursor *pStop, th3op until) {
  while (!th3mustStop(p) && !th3faultIsOver(p)) {
    th3cursor step;
    int line;
    th3op op;
    /* Field by field, as they were just stored: one wide load would stall. */
    step.pChunk = pCursor->pChunk;
    step.i = pCursor->i;
    /* A branch that is not taken may jump over the stop. */
    if (pStop &&
        (step.pChunk == pStop->pChunk ? step.i >= pStop->i : step.pChunk > pStop->pChunk)) {
      return;
    }
    op = th3scriptRead(pCursor, &line, &p->argument);
    if (op == TH3_OP_END || op == until || th3mustStop(p)) return;
    th3scriptStep(th3at(p, p->pModule->zFile, line), op, &step, pCursor);
  }
}
