/* A hub: a nats-server that sites dial over TLS. It is its own certificate authority, and knows a site by the
 * certificate that it issued. Its folder holds its key and certificates, the admitted sites' cards and nats.conf. */
#pragma once

#include "cli/site_setup/invitation.h"

#define HUB_KEY_FILE "hub.key"

/* After the name of a site to which the hub is local: see link.h. */
#define HUB_LOCAL_SITE_SUFFIX ".folder"

struct hub {
    const char *host;   /* as sites reach it */
    const char *listen; /* the address that it binds */
    uint32_t port;
};

/* Changes nothing. If listen or port is NULL, it is that of the hub in the folder, or else the default. The result is
 * in pool. */
struct hub *hub_plan(arena *pool, const char *folder, const char *host, const char *listen, const char *port,
                     GError **err);

/* Keeps the key, and the sites, of an earlier hub in the folder. */
bool hub_init(arena *pool, const char *folder, const struct hub *hub, GError **err);

/* The result is in pool. */
struct hub *hub_load(arena *pool, const char *folder, GError **err);

/* Fails if an admitted site has the card's name, and neither of the card's keys is or follows from that site's. */
bool hub_check_name(arena *pool, const char *folder, const struct card *card, GError **err);

/* The result is in pool. A site that is admitted again with a new link key loses the use of its old one, unless the
 * card says that it is still using that. */
struct invitation *hub_admit(arena *pool, const char *folder, const struct card *card, GError **err);
bool hub_has_issued(arena *pool, const char *folder, const struct invitation *invitation);

/* Returns the path, in pool, of SITE.invitation in the folder. */
const char *hub_save_invitation(arena *pool, const char *folder, const struct invitation *invitation, GError **err);

bool hub_expel(arena *pool, const char *folder, const char *site, GError **err);
bool hub_has_old_key(arena *pool, const char *folder, const char *site);
bool hub_expel_old_key(arena *pool, const char *folder, const char *site, GError **err);

/* The first step gives the hub a new key, and returns a new invitation for each site, which the caller frees. A site
 * that has yet to join its own stays linked, through any number of such steps, until the second. */
GPtrArray *hub_begin_rotation(arena *pool, const char *folder, GError **err);
bool hub_finish_rotation(arena *pool, const char *folder, GError **err);
