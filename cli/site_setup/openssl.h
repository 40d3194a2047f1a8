/* The keys and certificates of a site's bus, and of its link to a hub. The openssl program makes them, so that no
 * command has to load its library. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

/* Runs openssl with those arguments, which end with NULL, and returns the body of the PEM block that it prints: base64
 * on one line, in pool. NULL, with its complaint, if it fails. */
const char *openssl_run(arena *pool, const char *const *arguments, GError **err);

/* Likewise, but all that it prints. */
char *openssl_output(arena *pool, const char *const *arguments, GError **err);

/* When the first certificate in a PEM file expires, in seconds since 1970. */
bool openssl_certificate_end(arena *pool, const char *path, int64_t *end, GError **err);

/* Makes a private key, unless the file exists. */
bool openssl_create_key(arena *pool, const char *path, GError **err);

/* Writes a PEM file, of mode 0600, with such a body under a label like "CERTIFICATE". */
bool openssl_write_pem(const char *path, const char *label, const char *body, GError **err);

/* The body of a PEM file, in pool. */
const char *openssl_read_pem(arena *pool, const char *path, GError **err);
