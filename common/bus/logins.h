/* A site's bus logins, and the nats-server configuration that says what each may do. Needs no NATS library. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/bus/address.h"

/* A role's login works at home. With this after its name, it works at the border: a separate NATS account, the only
 * one that is linked to the hub, so that nothing from outside can pass for a message of the site's own. */
#define BORDER_SUFFIX "-border"

/* While the logins are being rotated, the password that each had before works with this after its name. */
#define OLD_SUFFIX "-old"

/* In the folder of logins: the certificate of each authority that is good now; and the servers' key, with its
 * certificate. That is for BUS_SERVER_NAME, so a daemon may reach a server by any address. */
#define AUTHORITY_FILE "authority.pem"
#define SERVER_KEY_FILE "server.key"
#define BUS_SERVER_NAME "skerry-bus"
#define CERTIFICATE_END "-----END CERTIFICATE-----"

/* In the folder of logins, once the site has joined a hub: the leaf node's part of nats.conf. */
#define HUB_LINK_FILE "hub.conf"
#define HUB_CERTIFICATE_FILE "hub.pem"   /* there too, and in the hub's own folder */
#define LINK_CERTIFICATE_FILE "link.pem" /* the site's, from the hub */

struct bus_site {
    const char *name;
    const char *host; /* where nats-server listens, or a list of the hosts of several */
    unsigned port;
    const char *logins;  /* the folder for the login files, and for nats.conf */
    unsigned route_port; /* where several servers reach one another */
};

/* Makes any login that the folder lacks, then writes nats.conf there, or for several servers a nats-HOST.conf
 * each. All have mode 0600. */
bool logins_write(const struct bus_site *site, GError **err);

/* The two steps of a rotation, each of which ends with logins_write. The first gives each role a new password, unless a
 * rotation has begun, and the old ones work until the second. That also changes the password of the routes, which can
 * have only one. */
bool logins_begin_rotation(arena *pool, const struct bus_site *site, GError **err);
bool logins_finish_rotation(arena *pool, const struct bus_site *site, GError **err);
bool logins_are_rotating(arena *pool, const struct bus_site *site);

/* A role's password, and the text of AUTHORITY_FILE. The caller frees them. */
char *logins_read(const char *folder, enum role role, GError **err);
char *logins_read_authorities(const char *folder, GError **err);

/* The lines that a site's nats.conf and a hub's both start with. has_link is for a hub, and a site that has joined one.
 */
void logins_start_conf(GString *conf, bool has_link);

/* Text as a string in nats.conf, in pool. */
const char *logins_quote(arena *pool, const char *text);
