/* TCP ports on loopback. */
#pragma once

#include "common/base/error.h"

#define LOOPBACK "127.0.0.1"

/* Keeps *port if it is free, and otherwise, or if it is 0, chooses one that is. Until this process ends, no other
 * caller is given that port, but a server can listen on it. */
bool port_reserve(unsigned *port, GError **err);

bool port_answers(const char *host, unsigned port, GError **err);
