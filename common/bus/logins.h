/* A site's bus logins, and the nats-server configuration that says what each may do. Needs no NATS library. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/bus/address.h"

/* A role's login works at home. With this after its name, it works at the border: a separate NATS account, the only
 * one that is linked to the hub, so that nothing from outside can pass for a message of the site's own. */
#define BORDER_SUFFIX "-border"

/* In the folder of logins, once the site has joined a hub: the leaf node's part of nats.conf. */
#define HUB_LINK_FILE "hub.conf"

struct bus_site {
    const char *name;
    const char *host; /* where nats-server listens, or a list of the hosts of several */
    unsigned port;
    const char *logins;  /* the folder for the login files, and for nats.conf */
    unsigned route_port; /* where several servers reach one another */
};

/* Makes the folder and any login that it lacks, then writes nats.conf there, or for several servers a nats-HOST.conf
 * each. All have mode 0600. */
bool logins_write(const struct bus_site *site, GError **err);

/* A role's password, which the caller frees. */
char *logins_read(const char *folder, enum role role, GError **err);

/* The lines that a site's nats.conf and a hub's both start with. has_link is for a hub, and a site that has joined one.
 */
void logins_start_conf(GString *conf, bool has_link);

/* Text as a string in nats.conf, in pool. */
const char *logins_quote(arena *pool, const char *text);
