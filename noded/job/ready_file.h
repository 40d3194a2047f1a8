/* A job's ticket says that its prolog has run on this node, and tells a login how to join it. */
#pragma once

#include "noded/step/step.h"

bool ticket_issue(const struct step *step, GError **err);
void ticket_withdraw(const struct step *step);
bool ticket_exists(const struct step *step);
