/* A hub's key and its certificates. Sites pin the hub's own certificate, which issues all the others. During a rotation
 * each earlier key vouches for the next, so a site that has pinned any of them still believes the server. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

/* An absolute path, in pool. */
const char *hub_file(arena *pool, const char *folder, const char *name);

/* Makes the key and the hub's certificate if there are none, and the server's if there is none for that host. */
bool hub_keys_init(arena *pool, const char *folder, const char *host, GError **err);

/* The tls block of nats.conf, in pool. */
const char *hub_keys_conf(arena *pool, const char *folder);

/* Base64, in pool, as is a site's public key. */
const char *hub_keys_certificate(arena *pool, const char *folder, GError **err);
const char *hub_keys_certify(arena *pool, const char *folder, const char *subject, const char *key, GError **err);

bool hub_keys_begin_rotation(arena *pool, const char *folder, const char *host, GError **err);
bool hub_keys_finish_rotation(arena *pool, const char *folder, const char *host, GError **err);
