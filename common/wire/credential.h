/* The munge credential that proves who a command is, and carries its keys to fedd alone. Both calls block on munged,
 * at socket or, if that is NULL, at munge's default. */
#pragma once

#include "common/wire/wire.h"

/* Appends a credential that only the user named fedd_user can decode. */
bool credential_append(GByteArray *out, const char *socket, const char *fedd_user, const struct wire_secret *secret,
                       GError **err);

struct credential {
    uint32_t uid;
    uint32_t gid;
    struct wire_secret secret;
};

/* ERR__CREDENTIAL if it is forged, expired, replayed or readable by others; ERR__UNREACHABLE if munged is. */
bool credential_decode(struct credential *decoded, const char *socket, const char *text, GError **err);
