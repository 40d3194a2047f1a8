/* nats.c has no options for most of this, and keeps its SSL_CTX to itself. But it passes each new one to
 * SSL_CTX_set_default_verify_paths, which would add every authority that the host trusts, and take longer than all the
 * rest of a daemon's start. So that function is replaced here, and sets the context up instead. The dynamic linker
 * gives nats.c the program's own definition first; tls_require fails if that has not happened. */
#include "common/bus/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "common/bus/logins.h"

enum {
    HANDSHAKE_SECONDS = 5
};

static _Thread_local bool is_for_bus; /* the next context is */
static _Atomic int64_t certificate_end;

/* nats.c shakes hands on a blocking socket, with no deadline. Afterwards the socket does not block. */
static void limit_handshake(const SSL *ssl, int event, int result G_GNUC_UNUSED)
{
    const struct timeval limit = {HANDSHAKE_SECONDS};

    if (event == SSL_CB_HANDSHAKE_START)
        setsockopt(SSL_get_fd(ssl), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

static int64_t end_of(const X509 *certificate)
{
    struct tm end = {0};

    ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end);
    return timegm(&end);
}

static int64_t earliest_end(const STACK_OF(X509) * chain)
{
    int64_t earliest = INT64_MAX;

    for (int i = 0; i < sk_X509_num(chain); i++)
        earliest = MIN(earliest, end_of(sk_X509_value(chain, i)));
    return earliest;
}

/* A certificate that seems to be from the future shows only that this host's clock is behind. */
static int verify_chain(X509_STORE_CTX *store, void *context G_GNUC_UNUSED)
{
    if (X509_cmp_current_time(X509_get0_notBefore(X509_STORE_CTX_get0_cert(store))) > 0)
        X509_STORE_CTX_set_flags(store, X509_V_FLAG_NO_CHECK_TIME);
    if (X509_verify_cert(store) <= 0)
        return false;
    certificate_end = earliest_end(X509_STORE_CTX_get0_chain(store));
    return true;
}

/* Any other library in the process, such as libpq, gets what it asked for. */
int SSL_CTX_set_default_verify_paths(SSL_CTX *ctx)
{
    if (!is_for_bus)
        return SSL_CTX_set_default_verify_file(ctx) && SSL_CTX_set_default_verify_dir(ctx) &&
               SSL_CTX_set_default_verify_store(ctx);
    is_for_bus = false;
    SSL_CTX_set_info_callback(ctx, limit_handshake);
    SSL_CTX_set_cert_verify_callback(ctx, verify_chain, NULL);
    /* nats.c reads and writes on two threads without a lock, so reading must never write: not an alert because the
     * server has died, nor a second handshake. */
    SSL_CTX_set_options(ctx, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
    return true;
}

bool tls_require(natsOptions *options, const char *authorities, GError **err)
{
    is_for_bus = true;
    const bool is_set = natsOptions_SetSecure(options, true) == NATS_OK &&
                        natsOptions_SetExpectedHostname(options, BUS_SERVER_NAME) == NATS_OK &&
                        natsOptions_SetCATrustedCertificates(options, authorities) == NATS_OK;
    const bool is_ours = !is_for_bus;

    is_for_bus = false;
    if (!is_set)
        return error_set(err, ERR__BAD_INPUT, AUTHORITY_FILE " is damaged: %s", nats_GetLastError(NULL));
    return is_ours || error_set(err, ERR__UNSUPPORTED, "this build of nats.c cannot be kept to the site's authority");
}

int64_t tls_certificate_end(void)
{
    return certificate_end;
}

/* An error that is left in the thread's queue would be taken for one of its next write to the bus. */
int64_t tls_read_certificate_end(const char *path)
{
    BIO *file = BIO_new_file(path, "re");
    X509 *certificate = file ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    const int64_t end = certificate ? end_of(certificate) : 0;

    X509_free(certificate);
    BIO_free(file);
    ERR_clear_error();
    return end;
}
