/* What reaches a shepherd from outside: noded's orders, SIGTERM, and the end of its children. */
#pragma once

#include "noded/step/step.h"

/* From now on, these are handled whenever the shepherd waits. */
void control_start(struct step *step);
