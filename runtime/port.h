/*
** The interface for modules that test a port directly.
*/
#ifndef TH3_PORT_H
#define TH3_PORT_H

#include "th3.h"

#endif
