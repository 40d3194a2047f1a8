/* Keeps a daemon's peers and keys as the files in BusLogins have them. If those are damaged, it logs why and keeps the
 * last good state. */
#pragma once

#include "common/bus/keyring.h"

typedef struct peers_watch peers_watch;

/* NULL, with err set, if the files are damaged now. site is this one. With no folder there are never any peers. */
peers_watch *peers_watch_new(const char *logins, const char *site, GError **err);

/* changed is called on the watch's own thread, after each change, and never after peers_watch_stop has returned. */
void peers_watch_start(peers_watch *watch, void (*changed)(void *context), void *context);
void peers_watch_stop(peers_watch *watch);
void peers_watch_free(peers_watch *watch);

/* On any thread. The caller owns a reference. */
peers *peers_watch_current(peers_watch *watch);

/* It lasts as long as the watch. */
keyring *peers_watch_keyring(const peers_watch *watch);
