/*
** The interface for modules that damage databases on purpose.
*/
#ifndef TH3_DAMAGE_H
#define TH3_DAMAGE_H

#include "th3.h"

#endif
