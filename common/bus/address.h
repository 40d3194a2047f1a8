/* Who a message on the bus is from or for. */
#pragma once

#include "common/auth/roles.h"

/* A value that may be copied and kept: its strings are interned (g_intern_string), or NULL where they do
 * not apply. The bus finds the site of a controller or of dbd by itself. */
struct address {
    enum role role;
    const char *site;
    const char *cluster;  /* of a ctld or noded */
    const char *instance; /* which fedd or noded */
};
