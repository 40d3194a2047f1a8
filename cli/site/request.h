/* What an action of skerry site or skerry hub is given. */
#pragma once

#include "cli/site_setup/hub.h"
#include "common/bus/logins.h"

struct request {
    arena *pool;
    char **operands;
    const struct conf *conf; /* for a site's actions, as is the next */
    struct bus_site site;
    const char *clusters;
    bool runs_dbd;
    const char *users;
    const char *min_uid;
    const char *rights;
    bool begins;
    bool finishes;
    struct hub hub;
};
