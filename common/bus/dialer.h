/* Finds a server of the site's bus, checks it, and logs in. It reads the login and the authorities again for each try,
 * so that a daemon follows their rotation. For one thread at a time. */
#pragma once

#include <nats/nats.h>

#include "common/bus/bus.h"

typedef struct dialer dialer;

/* configure adds the caller's own options. NULL, with err set, if the login or the authorities cannot be read. */
dialer *dialer_new(const struct bus_settings *settings, const char *user,
                   void (*configure)(natsOptions *options, void *context), void *context, GError **err);
void dialer_free(dialer *dial);

/* Whether it trusts more than one authority, as it does between the steps of a rotation. */
bool dialer_is_rotating(const dialer *dial);

/* Tries each server once, and last the one that it reached before. NULL if none will do. The error's code is then
 * ERR__CREDENTIAL if a server refused the login, ERR__DENIED if one could not show that it is the site's, and otherwise
 * ERR__UNREACHABLE. */
natsConnection *dialer_connect(dialer *dial, GError **err);
