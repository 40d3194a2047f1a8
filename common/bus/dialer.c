/* Makes connections, each with the files as they now are. */
#include "common/bus/dialer.h"

#include <string.h>

#include "common/bus/logins.h"
#include "common/bus/tls.h"
#include "common/daemon/log.h"
#include "common/text/list.h"

struct dialer {
    GPtrArray *hosts;
    unsigned port;
    unsigned next_host;
    char *folder;
    enum role role;
    char *user;
    void (*configure)(natsOptions *options, void *context);
    void *context;

    /* The last that were sound. The options are made from the authorities. */
    char *password;
    char *authorities;
    natsOptions *options;
};

static bool trust(dialer *dial, const char *authorities, GError **err)
{
    natsOptions *options = NULL;

    if (natsOptions_Create(&options) != NATS_OK)
        g_error("nats.c could not start");
    if (!tls_require(options, authorities, err)) {
        natsOptions_Destroy(options);
        return false;
    }
    dial->configure(options, dial->context);
    natsOptions_Destroy(dial->options);
    dial->options = options;
    g_free(dial->authorities);
    dial->authorities = g_strdup(authorities);
    return true;
}

static bool read_files(dialer *dial, GError **err)
{
    g_autofree char *password = logins_read(dial->folder, dial->role, err);
    g_autofree char *authorities = password ? logins_read_authorities(dial->folder, err) : NULL;

    if (!authorities || (g_strcmp0(authorities, dial->authorities) != 0 && !trust(dial, authorities, err)))
        return false;
    g_free(dial->password);
    dial->password = g_steal_pointer(&password);
    return true;
}

dialer *dialer_new(const struct bus_settings *settings, const char *user,
                   void (*configure)(natsOptions *options, void *context), void *context, GError **err)
{
    dialer *dial = g_new0(dialer, 1);

    *dial = (dialer){.hosts = list_split(settings->host),
                     .port = settings->port,
                     .next_host = g_random_int_range(0, UINT16_MAX),
                     .folder = g_strdup(settings->logins),
                     .role = settings->self.role,
                     .user = g_strdup(user),
                     .configure = configure,
                     .context = context};
    if (read_files(dial, err))
        return dial;
    dialer_free(dial);
    return NULL;
}

void dialer_free(dialer *dial)
{
    natsOptions_Destroy(dial->options);
    g_ptr_array_unref(dial->hosts);
    g_free(dial->folder);
    g_free(dial->user);
    g_free(dial->password);
    g_free(dial->authorities);
    g_free(dial);
}

bool dialer_is_rotating(const dialer *dial)
{
    return strstr(dial->authorities, CERTIFICATE_END) != g_strrstr(dial->authorities, CERTIFICATE_END);
}

/* While the logins are being rotated, this host may not have the new one yet. */
static natsStatus log_in(dialer *dial, const char *host, natsConnection **connection)
{
    g_autofree char *url = g_strdup_printf("nats://%s:%u", host, dial->port);
    g_autofree char *old_user = g_strconcat(dial->user, OLD_SUFFIX, NULL);

    natsOptions_SetURL(dial->options, url);
    natsOptions_SetUserInfo(dial->options, dial->user, dial->password);
    const natsStatus status = natsConnection_Connect(connection, dial->options);
    if (status != NATS_CONNECTION_AUTH_FAILED)
        return status;
    natsOptions_SetUserInfo(dial->options, old_user, dial->password);
    return natsConnection_Connect(connection, dial->options);
}

/* Leaves err alone if nobody answered. */
static void explain(const dialer *dial, const char *host, natsStatus status, GError **err)
{
    if (status == NATS_CONNECTION_AUTH_FAILED)
        error_set(err, ERR__CREDENTIAL, "%s refuses %s/%s.login: authorization violation", host, dial->folder,
                  role_name(dial->role));
    else if (status == NATS_SECURE_CONNECTION_WANTED)
        error_set(err, ERR__DENIED, "%s offers no TLS, so it was sent no password", host);
    else if (status == NATS_SSL_ERROR)
        error_set(err, ERR__DENIED,
                  "%s showed no certificate that %s/" AUTHORITY_FILE " vouches for, so it was sent no password: %s",
                  host, dial->folder, nats_GetLastError(NULL));
}

natsConnection *dialer_connect(dialer *dial, GError **err)
{
    g_autoptr(GError) unread = NULL;
    g_autoptr(GError) refusal = NULL;

    if (!read_files(dial, &unread))
        log_recurring_error("%s; going on with what was read before", unread->message);
    for (unsigned tries = 0; tries < dial->hosts->len; tries++) {
        const char *host = dial->hosts->pdata[dial->next_host++ % dial->hosts->len];
        natsConnection *connection = NULL;
        const natsStatus status = log_in(dial, host, &connection);

        if (status == NATS_OK)
            return connection;
        explain(dial, host, status, refusal ? NULL : &refusal);
    }
    if (refusal)
        g_propagate_error(err, g_steal_pointer(&refusal));
    else
        error_set(err, ERR__UNREACHABLE, "no server answers");
    return NULL;
}
