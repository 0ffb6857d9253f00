/*
** With TH3_OMIT_FAULTS, a test that asks for a fault must not pass without it.
*/
#include "harness.h"

#ifdef TH3_OMIT_FAULTS
static void th3faultsAreOmitted(th3state *p) {
  th3abandon(p, "this test needs the fault injection that TH3_OMIT_FAULTS leaves out");
}

void th3faultAtStep(th3state *p, th3op op, const th3cursor *pNext) {
  int isAsked = op == TH3_OP_FAULT || th3options.faults || p->caseSelection == TH3_SELECT_PART;
  (void)pNext;
  if (isAsked && p->caseSelection != TH3_SELECT_NONE) th3faultsAreOmitted(p);
}

void th3faultTest(th3state *p, int flags, th3function xPrepare, th3function xBody,
                  th3function xRecover) {
  (void)flags;
  (void)xPrepare;
  (void)xBody;
  (void)xRecover;
  th3faultsAreOmitted(p);
}

int th3faultEnded(th3state *p, int rc) {
  (void)p;
  (void)rc;
  return 0;
}
#endif
