/*
** What the generated tables and the C of test modules see: the interface, with errors that point
** at the calling line.
*/
#ifndef TH3_MODULE_H
#define TH3_MODULE_H

#include "authoring.h"
#include "damage.h"
#include "port.h"
#include "suite.h"

#define TH3_HERE(p) th3at(p, __FILE__, __LINE__)

#define th3testBegin(p, zCase) th3testBegin(TH3_HERE(p), zCase)
#define th3testCheck(p, z) th3testCheck(TH3_HERE(p), z)
#define th3testCheckGlob(p, z) th3testCheckGlob(TH3_HERE(p), z)
#define th3testCheckNotGlob(p, z) th3testCheckNotGlob(TH3_HERE(p), z)
#define th3testCheckInt(p, a, b) th3testCheckInt(TH3_HERE(p), a, b)
#define th3testCheckInt64(p, a, b) th3testCheckInt64(TH3_HERE(p), a, b)
#define th3testCheckText(p, a, b) th3testCheckText(TH3_HERE(p), a, b)
#define th3testCheckThat(p, a, z) th3testCheckThat(TH3_HERE(p), (a) != 0, z)
#define th3testCheckSql(p, iDb, zSql, z) th3testCheckSql(TH3_HERE(p), iDb, zSql, z)
#define th3testCheckRows(p, iDb, zSql, z) th3testCheckRows(TH3_HERE(p), iDb, zSql, z)
#define th3testCheckPlan(p, iDb, zSql, z) th3testCheckPlan(TH3_HERE(p), iDb, zSql, z)
#define th3testCheckSame(p, a, b, zSql, each) th3testCheckSame(TH3_HERE(p), a, b, zSql, each)
#define th3testCheckLog(p, z) th3testCheckLog(TH3_HERE(p), z)
#define th3testCheckCall(p, iDb, zSql, a, z) th3testCheckCall(TH3_HERE(p), iDb, zSql, a, z)
#define th3testCheckCallNear(p, iDb, zSql, a, z, t)                                                \
  th3testCheckCallNear(TH3_HERE(p), iDb, zSql, a, z, t)
#define th3testCheckRecord(p, iDb, z) th3testCheckRecord(TH3_HERE(p), iDb, z)
#define th3testStress(p, iDb, zTaboo) th3testStress(TH3_HERE(p), iDb, zTaboo)
#define th3dbOpen(p, iDb, zFile) th3dbOpen(TH3_HERE(p), iDb, zFile)
#define th3dbNew(p, iDb, zFile) th3dbNew(TH3_HERE(p), iDb, zFile)
#define th3faultTest(p, flags, a, b, c) th3faultTest(TH3_HERE(p), flags, a, b, c)

#endif
