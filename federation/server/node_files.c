#include "federation/server/node_files.h"

#include "common/base/envelope.h"
#include "common/base/limits.h"
#include "common/bus/logins.h"
#include "common/text/lines.h"
#include "proto/conf.pb-c.h"

struct node_files {
    const struct conf *conf;
    const router *routes;
    GHashTable *copies; /* a cluster's name -> struct copy */
};

struct copy {
    uint64_t epoch;
    size_t size;
    uint8_t packed[]; /* ConfFiles */
};

struct node_files *node_files_new(const struct conf *conf, const router *routes)
{
    struct node_files *files = g_new(struct node_files, 1);

    *files = (struct node_files){conf, routes, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return files;
}

void node_files_free(struct node_files *files)
{
    g_hash_table_unref(files->copies);
    g_free(files);
}

static bool is_from_root(const Envelope *request)
{
    return request->caller->uid == 0;
}

/* They are read each time, since they may have been rotated. */
static ConfFiles *read_login(const struct conf *conf, arena *pool, GError **err)
{
    static const char *const names[] = {AUTHORITY_FILE, "noded.login"};
    ConfFiles *login = PB_NEW(pool, conf_files);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *path = arena_printf(pool, "%s/%s", conf->bus_logins, names[i]);
        ConfFile *file = PB_NEW(pool, conf_file);

        file->name = names[i];
        if (!(file->text = arena_adopt(pool, lines_read_file(path, LARGE_MESSAGE_BYTES, err)))) {
            error_prefix(err, "fedd on %s", g_get_host_name());
            return NULL;
        }
        PB_ADD(pool, login, files, file);
    }
    return login;
}

static Envelope *start_reply(arena *pool, const Envelope *request)
{
    Envelope *reply = PB_NEW(pool, envelope);

    reply->verb = request->verb;
    envelope_stamp(reply);
    return reply;
}

static const Envelope *give_login(const struct node_files *files, arena *pool, const Envelope *request)
{
    g_autoptr(GError) err = NULL;
    const ConfFiles *login = is_from_root(request) ? read_login(files->conf, pool, &err) : NULL;
    Envelope *reply = start_reply(pool, request);

    if (!is_from_root(request))
        error_set(&err, ERR__DENIED, "user \"%s\" is not root, who alone may have the nodes' login",
                  request->caller->user);
    if (login)
        PB_SET(reply, body, pb_pack_in(pool, login));
    else
        reply->failure = failure_of(err, pool);
    return reply;
}

static bool asks_for_files(const Envelope *request)
{
    return request->verb == VERB__CONF_GET && request->cluster && is_from_root(request);
}

/* A controller's files change only with its epoch, of which a node may hear before fedd does. */
static const Envelope *give_copy(const struct node_files *files, arena *pool, const Envelope *request)
{
    struct copy *copy = g_hash_table_lookup(files->copies, request->cluster);
    const ConfQuery *query = pb_unpack(pool, &conf_query__descriptor, request->body, NULL);

    if (!copy || !query || copy->epoch < query->epoch ||
        copy->epoch != router_epoch_of(files->routes, request->cluster))
        return NULL;
    Envelope *reply = start_reply(pool, request);
    PB_SET(reply, body, ((ProtobufCBinaryData){copy->size, copy->packed}));
    return reply;
}

const Envelope *node_files_answer(const struct node_files *files, arena *pool, const Envelope *request)
{
    if (request->verb == VERB__NODE_LOGIN)
        return give_login(files, pool, request);
    return asks_for_files(request) ? give_copy(files, pool, request) : NULL;
}

void node_files_remember(struct node_files *files, const Envelope *request, const Envelope *reply)
{
    if (!asks_for_files(request) || reply->failure)
        return;
    g_autoptr(arena) pool = arena_new();
    const ConfFiles *sent = pb_unpack_lenient(pool, &conf_files__descriptor, reply->body, NULL);
    if (!sent)
        return;
    struct copy *copy = g_malloc(sizeof *copy + reply->body.len);
    *copy = (struct copy){sent->epoch, reply->body.len};
    memcpy(copy->packed, reply->body.data, copy->size);
    g_hash_table_insert(files->copies, g_strdup(request->cluster), copy);
}
