/*
** Not built yet.
*/
#include "harness.h"

void th3traceConnect(th3state *p, sqlite3 *db) {
  (void)p;
  (void)db;
}
void th3traceModuleEnds(th3state *p) { (void)p; }
