/* A site's bus logins, and the nats-server configuration that says what each may do. Needs no NATS library. */
#pragma once

#include "common/base/error.h"
#include "common/bus/address.h"

struct bus_site {
    const char *name;
    const char *host; /* where nats-server listens */
    unsigned port;
    const char *logins; /* the folder for the login files, and for nats.conf */
};

/* Makes the folder and any login that it lacks, then writes nats.conf there. All have mode 0600. */
bool logins_write(const struct bus_site *site, GError **err);

/* A role's password, which the caller frees. */
char *logins_read(const char *folder, enum role role, GError **err);
