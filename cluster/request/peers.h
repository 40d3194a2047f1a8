/* Hands what other controllers say to the part that it concerns, and repeats what they may have missed. */
#pragma once

#include "cluster/base/request.h"

request_handler exchange_handle_post;
request_handler exchange_handle_beacon;

void exchange_tick(struct core *core);

/* At the end of each batch: brings offers and reports up to date, and sends it all. */
void exchange_flush(struct core *core);
