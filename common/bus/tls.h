/* How a daemon checks the bus's server: against the site's own authorities, and no others. */
#pragma once

#include <nats/nats.h>

#include "common/base/error.h"

/* A connection with these options sends nothing of its own until the server has shown a certificate from one of the
 * authorities, which are in PEM. */
bool tls_require(natsOptions *options, const char *authorities, GError **err);

/* When the certificate that a server last showed this process expires, or its authority's if that is sooner: seconds
 * since 1970, or 0 if none has been shown. */
int64_t tls_certificate_end(void);

/* Likewise for the first certificate in a PEM file; 0 if there is none. */
int64_t tls_read_certificate_end(const char *path);
