/* The calls to libmunge. */
#include "common/wire/credential.h"

#include <munge.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(munge_ctx_t, munge_ctx_destroy, NULL)

static munge_ctx_t context_new(const char *socket)
{
    munge_ctx_t context = munge_ctx_create();

    if (socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, socket);
    return context;
}

static bool munge_failed(munge_ctx_t context, munge_err_t status, GError **err)
{
    const char *detail = munge_ctx_strerror(context);
    const Err code = status == EMUNGE_SOCKET || status == EMUNGE_TIMEOUT ? ERR__UNREACHABLE : ERR__CREDENTIAL;

    return error_set(err, code, "munge on %s: %s", g_get_host_name(), detail ? detail : munge_strerror(status));
}

static bool find_uid(const char *user, uid_t *uid, GError **err)
{
    *uid = 0;
    if (strcmp(user, "root") == 0)
        return true; /* which spares most commands a look-up */

    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return error_set(err, ERR__NOT_FOUND, "SlurmUser \"%s\" is not a user on this host", user);
    *uid = entry->pw_uid;
    return true;
}

bool credential_append(GByteArray *out, const char *socket, const char *fedd_user, const struct wire_secret *secret,
                       GError **err)
{
    g_auto(munge_ctx_t) context = context_new(socket);
    g_autofree char *text = NULL;
    uid_t reader = 0;

    if (!find_uid(fedd_user, &reader, err))
        return false;
    munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader);
    const munge_err_t status = munge_encode(&text, context, secret, sizeof *secret);
    if (status != EMUNGE_SUCCESS)
        return munge_failed(context, status, err);
    wire_append(out, WIRE_CREDENTIAL, (ProtobufCBinaryData){.len = strlen(text), .data = (uint8_t *)text});
    return true;
}

bool credential_decode(struct credential *decoded, const char *socket, const char *text, GError **err)
{
    g_auto(munge_ctx_t) context = context_new(socket);
    g_autofree void *payload = NULL;
    int size = 0;
    uid_t reader = MUNGE_UID_ANY;

    const munge_err_t status = munge_decode(text, context, &payload, &size, &decoded->uid, &decoded->gid);
    if (status != EMUNGE_SUCCESS)
        return munge_failed(context, status, err);
    munge_ctx_get(context, MUNGE_OPT_UID_RESTRICTION, &reader);
    if (reader != geteuid() || size != sizeof decoded->secret)
        return error_set(err, ERR__CREDENTIAL, "the credential was not made for fedd");
    memcpy(&decoded->secret, payload, sizeof decoded->secret);
    return true;
}
