#include "dbd/dispatch/admission.h"

#include "common/base/each.h"
#include "dbd/ingest/feeds.h"
#include "dbd/server/access.h"

enum {
    REPEAT_MS = 500,
    PATIENCE_MS = 5000,
};

/* One request's questions, which share an id. */
struct inquiry {
    uint64_t id;
    uint64_t deadline;
    const struct request *request;
    struct admission **asked;
    void (*done)(void *context);
    void *context;
};

struct admissions {
    struct server *server;
    GHashTable *inquiries; /* by id */
    uint64_t last_id;
    uv_timer_t timer; /* runs only while there are inquiries */
};

struct answer {
    char *site;
    char *login;
    bool is_admitted;
};

static bool write_answer(void *context, db *conn, GError **err G_GNUC_UNUSED)
{
    const struct answer *answer = context;

    db_queue(conn, SQL(answer->is_admitted ? "INSERT INTO admissions VALUES ($1, $2) ON CONFLICT DO NOTHING"
                                           : "DELETE FROM admissions WHERE (site, login) = ($1, $2)",
                       DB_TEXT(answer->site), DB_TEXT(answer->login)));
    return true;
}

/* One that could not be stored is tried again after the next question. */
static void free_answer(void *context, const GError *err G_GNUC_UNUSED)
{
    struct answer *answer = context;

    g_free(answer->site);
    g_free(answer->login);
    g_free(answer);
}

static void take_answer(const struct admissions *admissions, const struct inquiry *inquiry, struct admission *admission,
                        bool is_admitted)
{
    admission->is_current = true;
    if (admission->is_admitted == is_admitted)
        return;
    admission->is_admitted = is_admitted;

    struct answer *answer = g_new(struct answer, 1);
    *answer = (struct answer){g_strdup(admission->site), g_strdup(access_login(inquiry->request)), is_admitted};
    db_workers_submit(admissions->server->writer, (struct db_task){write_answer, free_answer, answer});
}

static void finish_if_current(struct admissions *admissions, struct inquiry *inquiry)
{
    for (struct admission **admission = inquiry->asked; *admission; admission++)
        if (!(*admission)->is_current)
            return;
    g_hash_table_remove(admissions->inquiries, &inquiry->id);
    inquiry->done(inquiry->context);
}

/* A site that cannot be asked, or has not answered in time, is left with its last answer. */
static void send_questions(struct admissions *admissions, struct inquiry *inquiry)
{
    const struct server *server = admissions->server;
    Caller caller = CALLER__INIT;
    Envelope question = {PROTOBUF_C_MESSAGE_INIT(&envelope__descriptor), VERB__ADMISSION_CHECK, .caller = &caller};

    caller.site = access_home_site(inquiry->request);
    caller.user = access_home_login(inquiry->request);
    PB_SET(&question, id, inquiry->id);
    for (struct admission **at = inquiry->asked; *at; at++) {
        const struct address *controller = feeds_find_controller(server->feeds, (*at)->site);

        if (!controller || uv_now(server->loop) >= inquiry->deadline)
            (*at)->is_current = true;
        if (!(*at)->is_current)
            bus_send(server->bus, *controller, &question);
    }
    finish_if_current(admissions, inquiry);
}

static void repeat_questions(uv_timer_t *timer)
{
    struct admissions *admissions = timer->data;
    g_autoptr(GList) inquiries = g_hash_table_get_values(admissions->inquiries);

    for (const GList *link = inquiries; link; link = link->next)
        send_questions(admissions, link->data);
    if (g_hash_table_size(admissions->inquiries) == 0)
        uv_timer_stop(timer);
}

void admissions_ask(struct admissions *admissions, const struct request *request, void (*done)(void *context),
                    void *context)
{
    struct inquiry *inquiry = ARENA_NEW(request->pool, struct inquiry, 1);

    *inquiry = (struct inquiry){++admissions->last_id,
                                uv_now(admissions->server->loop) + PATIENCE_MS,
                                request,
                                access_unasked(request),
                                done,
                                context};
    g_hash_table_insert(admissions->inquiries, &inquiry->id, inquiry);
    if (!uv_is_active((uv_handle_t *)&admissions->timer))
        uv_timer_start(&admissions->timer, repeat_questions, REPEAT_MS, REPEAT_MS);
    send_questions(admissions, inquiry);
}

void admissions_receive(struct admissions *admissions, const struct message *reply)
{
    struct inquiry *inquiry = g_hash_table_lookup(admissions->inquiries, &reply->envelope->id);
    const Failure *failure = reply->envelope->failure;

    if (!inquiry || (failure && failure->code != ERR__DENIED))
        return;
    for (struct admission **at = inquiry->asked; *at; at++)
        if (g_str_equal((*at)->site, reply->from.site))
            take_answer(admissions, inquiry, *at, !failure);
    finish_if_current(admissions, inquiry);
}

struct admissions *admissions_open(struct server *server)
{
    struct admissions *admissions = g_new(struct admissions, 1);

    /* The first id is above any that was sent before a restart. */
    *admissions = (struct admissions){server, g_hash_table_new(g_int64_hash, g_int64_equal), g_get_real_time()};
    uv_timer_init(server->loop, &admissions->timer);
    admissions->timer.data = admissions;
    return admissions;
}

static void free_admissions(uv_handle_t *timer)
{
    struct admissions *admissions = timer->data;

    g_hash_table_unref(admissions->inquiries);
    g_free(admissions);
}

void admissions_close(struct admissions *admissions)
{
    EACH_VALUE (struct inquiry, inquiry, admissions->inquiries)
        inquiry->deadline = 0;
    repeat_questions(&admissions->timer);
    uv_close((uv_handle_t *)&admissions->timer, free_admissions);
}
