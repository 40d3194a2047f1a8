/* Tells everyone that this controller is alive, and how it stands. */
#pragma once

#include "cluster/base/request.h"

void beacon_send(struct core *core);
void beacon_send_to(struct core *core, struct address to);

/* The last one, so that nobody need wait to notice the silence. */
void beacon_send_leaving(struct core *core);
