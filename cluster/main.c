/* skerry-ctld: the thin shell that gives the core its messages and its time, and hands its batches to the writer. */
#include <signal.h>
#include <sodium.h>

#include "cluster/admit/job_submit.h"
#include "cluster/beacon/beacon.h"
#include "cluster/feature/guest_standing/guest_standing.h"
#include "cluster/policy/audit.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/policy.h"
#include "cluster/run/noded_session.h"
#include "cluster/shell/clock.h"
#include "cluster/shell/failover.h"
#include "cluster/shell/job_log.h"
#include "cluster/shell/job_submit.h"
#include "cluster/shell/restore.h"
#include "cluster/shell/sdiag.h"
#include "cluster/shell/writer.h"
#include "common/auth/peers.h"
#include "common/bus/echo.h"
#include "common/conf/conf.h"
#include "common/daemon/daemon.h"
#include "common/daemon/log.h"

struct controller {
    store *disk;
    struct core *core;
    struct conf *reread; /* the core's, once that is no longer the one that the daemon began with */
    bus *link;
    bus_echo *echo;
    struct writer *writer;
    struct runner *runner;
    struct lua_thread *lua_thread;
    struct sdiag *sdiag;
    GTimeZone *time_zone;
    struct clock_watch clock;
    uv_timer_t timer;
    struct message pull; /* dbd's latest, if it has a pool, until the next flush */
};

static void wake(uv_timer_t *timer);

static void flush(void *context)
{
    struct controller *self = context;
    failover_obey(&self->core->backup);
    if (bus_echo_was_deaf(self->echo))
        nodeds_excuse_silence(self->core);
    struct batch *batch = sdiag_flush(self->sdiag, self->core, clock_now_ms(self->core));
    job_log_write(batch);
    for (GBytes *question; (question = job_submit_next_question(self->core));)
        lua_thread_ask(self->lua_thread, question, self->core->conf->message_timeout * INT64_C(1000) / 2);
    writer_add(self->writer, batch, &self->pull);
    uv_update_time(self->timer.loop);
    uv_timer_start(&self->timer, wake, CLAMP(core_next_wake(self->core) - clock_now_ms(self->core), 1, 1000), 0);
}

static void wake(uv_timer_t *timer)
{
    flush(timer->data);
}

static bool restore(void *core, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err)
{
    return core_restore(core, kind, key, value, err);
}

static void give_grants(struct core *core, const bus *link)
{
    g_autoptr(peers) trusted = bus_peers(link);
    g_autoptr(GString) sites = g_string_new(NULL);
    EACH_ITEM (const struct peer, peer, peers_all(trusted))
        if (peer->runs_dbd || peer->has_rights)
            g_string_append_printf(sites, "%s,", peer->site);
    guest_standing_take_grants(core, sites->str);
}

/* A change to the nodes, the partitions or the clock is made the way a restart would make it: by a new core, from the
 * store. The old one carries on if that fails. */
static bool replace_core(struct controller *self, const struct conf *conf, const Caller *caller, int64_t clock_step_ms,
                         GError **err)
{
    flush(self);
    g_autoptr(controller_core) next = clock_new_core(conf, err);
    if (!next)
        return false;
    next->predecessor = self->core;
    next->runs_scripts = true;
    next->time_zone = self->time_zone;
    next->clock_step_ms = clock_step_ms;
    next->backup = self->core->backup;
    next->backup.other_heard_ms += clock_step_ms;
    next->dbd_epoch = self->core->dbd_epoch;
    writer_pause(self->writer);
    bool restored = store_load(self->disk, restore, next, err);
    writer_resume(self->writer);
    if (!restored)
        return false;
    core_start(next);
    restore_logins(next, self->link);
    give_grants(next, self->link);
    if (conf != self->core->conf)
        audit_reconfiguration(next, caller, self->core);
    core_free(self->core);
    self->core = g_steal_pointer(&next);
    return true;
}

static bool reconfigure(struct controller *self, const Caller *caller, GError **err)
{
    g_autoptr(slurm_conf) conf = conf_reload(self->core->conf, err);
    g_autoptr(interpreter) script = conf && conf->scripts.has_submit_script ? interpreter_new(conf) : NULL;
    if (!conf || (script && !interpreter_start(script, err)) || !replace_core(self, conf, caller, 0, err)) {
        log_error("keeping the old configuration: %s", (*err)->message);
        return false;
    }
    lua_thread_use(self->lua_thread, g_steal_pointer(&script));
    parts_tell(self->core, CLUSTER_RECONFIGURED);
    log_info("reread %s", conf->path);
    daemon_list_unused(conf->findings);
    conf_free(self->reread);
    self->reread = g_steal_pointer(&conf);
    return true;
}

static void reload(void *state)
{
    g_autoptr(GError) err = NULL;
    reconfigure(state, NULL, &err);
    flush(state);
}

static bool serve_reconfigure(struct controller *self, struct request *request, GError **err)
{
    return reconfigure(self, request->caller, err);
}

static bool serve_shutdown(struct controller *self, struct request *request, GError **err)
{
    const Shutdown *order = request->body;
    const struct conf_pair asked[] = {
        {"Controller", order->controller ? "yes" : "no"}, {"Nodes", order->nodes ? "yes" : "no"}, {0}};
    audit_record(self->core, request->caller, (struct audited){AUDIT_ENTRY__ACTION__SHUTDOWN, .after = asked});
    if (order->nodes)
        nodeds_tell(self->core, VERB__NODE_STOP);
    return !order->controller || raise(SIGTERM) == 0 || error_set_errno(err, "could not stop");
}

static bool serve_diagnosis(struct controller *self, struct request *request, GError **err G_GNUC_UNUSED)
{
    bool with_users = !self->core->conf->private_data || policy_is_operator(self->core, request->caller);
    Diagnosis *reading = sdiag_read(self->sdiag, self->core, with_users, request->pool);
    writer_measure(self->writer, &reading->agent_queue_size, &reading->dbd_agent_queue_size);
    request->reply = reading;
    return true;
}

static bool serve_reset(struct controller *self, struct request *request G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
{
    sdiag_reset(self->sdiag);
    return true;
}

/* The requests that are for the process, not for its core. */
static bool (*const services[])(struct controller *self, struct request *request, GError **err) = {
    [VERB__RECONFIGURE] = serve_reconfigure,
    [VERB__SHUTDOWN] = serve_shutdown,
    [VERB__DIAGNOSIS] = serve_diagnosis,
    [VERB__DIAGNOSIS_RESET] = serve_reset,
};

/* So it leaves after the undoing of live edits is stored, and before the new core's beacon, on which fedd would repeat
 * the request. */
static void answer_with_batch(struct controller *self, const struct message *request)
{
    Envelope *reply = batch_send(self->core->batch, request->from, request->envelope->verb, NULL)->envelope;
    PB_SET(reply, id, request->envelope->id);
    PB_SET(reply, is_reply, true);
}

static void serve(struct controller *self, const struct message *message)
{
    g_autoptr(GError) err = NULL;
    Verb verb = message->envelope->verb;
    identity_note(self->core, message->envelope->caller, message->pool);
    struct request request = {.caller = message->envelope->caller, .body = message->body, .pool = message->pool};
    if (!policy_permits_verb(self->core, request.caller, verb, &err) || !services[verb](self, &request, &err))
        bus_refuse(self->link, message, err);
    else if (verb == VERB__RECONFIGURE)
        answer_with_batch(self, message);
    else
        bus_answer(self->link, message, request.reply);
    arena_free(message->pool);
}

static void admit_reader(struct controller *self, const struct message *message)
{
    g_autoptr(GError) err = NULL;
    identity_note(self->core, message->envelope->caller, message->pool);
    struct event_reader *reader = event_reader_new(self->core, message, &err);
    if (reader) {
        writer_add_reader(self->writer, reader);
        return;
    }
    bus_refuse(self->link, message, err);
    arena_free(message->pool);
}

static void take_pull(struct controller *self, const struct message *pull)
{
    if (!restore_ids(self->core, self->disk, pull->body)) {
        arena_free(pull->pool);
        return;
    }
    arena_free(self->pull.pool);
    self->pull = *pull;
}

static void receive(void *context, struct message *message)
{
    struct controller *self = context;
    g_autoptr(GError) err = NULL;
    Verb verb = message->envelope->verb;
    int64_t clock_step_ms = verb == VERB__DBD_BEACON ? clock_hear_dbd(&self->clock, self->core, message->body) : 0;
    if (verb == VERB__BUS_ECHO) {
        bus_echo_receive(self->echo, message);
        arena_free(message->pool);
    } else if (verb == VERB__FEED_PULL) {
        take_pull(self, message);
    } else if ((verb == VERB__EVENT_READ || verb == VERB__EVENT_WAIT) && message->envelope->caller) {
        admit_reader(self, message);
    } else if (verb < G_N_ELEMENTS(services) && services[verb] && message->envelope->caller) {
        serve(self, message);
    } else {
        sdiag_handle(self->sdiag, self->core, message, clock_now_ms(self->core));
    }
    if (clock_step_ms)
        log_info("moving the time, and that of every unfinished job, by %+" G_GINT64_FORMAT " s", clock_step_ms / 1000);
    if ((self->core->outdated || clock_step_ms) && !replace_core(self, self->core->conf, NULL, clock_step_ms, &err))
        daemon_abort(err);
}

static void note_mismatch(void *context, const struct message *message)
{
    if (message->from.role == ROLE_NODED)
        noded_note_mismatch(((struct controller *)context)->core, message->from, message->envelope);
}

static void finish_script_call(void *context, uint64_t number, const char *failure)
{
    struct controller *self = context;
    core_finish_script_call(self->core, number, failure, clock_now_ms(self->core));
}

static void take_answer(void *context, const char *key, const JobSubmitAnswer *answer)
{
    job_submit_take_answer(((struct controller *)context)->core, key, answer);
}

/* The jobs that are there must be served, so a bad script only keeps new ones out. */
static void start_lua_thread(struct controller *self, const struct daemon *daemon)
{
    g_autoptr(GError) err = NULL;
    interpreter *script = daemon->conf->scripts.has_submit_script ? interpreter_new(daemon->conf) : NULL;
    if (script && !interpreter_start(script, &err))
        log_error("refusing new jobs until the next reconfiguration: %s", err->message);
    self->lua_thread = lua_thread_new(daemon->loop, (struct lua_thread_listener){take_answer, flush, self});
    lua_thread_use(self->lua_thread, script);
}

static void connected(void *context)
{
    struct controller *self = context;
    beacon_send(self->core);
    flush(self);
}

static void note_peers(void *context)
{
    struct controller *self = context;
    give_grants(self->core, self->link);
    flush(self);
}

static void finish(void *state)
{
    struct controller *self = state;
    g_clear_pointer(&self->core, core_free);
    g_clear_pointer(&self->disk, store_close);
    conf_free(self->reread);
    sdiag_free(self->sdiag);
    g_time_zone_unref(self->time_zone);
    g_free(self);
}

static bool open_parts(struct controller *self, const struct daemon *daemon, GError **err)
{
    const struct conf *conf = daemon->conf;
    if (sodium_init() < 0)
        return error_set(err, ERR__SYSTEM, "could not start libsodium");
    if (!(self->core = clock_new_core(conf, err)) ||
        !(self->disk = store_open(conf->state_save_location, g_get_real_time(), err)) ||
        !store_load(self->disk, restore, self->core, err))
        return false;
    self->core->runs_scripts = true;
    self->core->time_zone = self->time_zone;
    self->core->backup.own = failover_place();
    if (!restore_core(self->core, self->disk, err))
        return false;
    struct bus_listener listener = {.receive = receive,
                                    .drained = flush,
                                    .connected = connected,
                                    .mismatched = note_mismatch,
                                    .peers_changed = note_peers,
                                    .context = self};
    self->link = failover_listen(listener, err);
    struct bus_settings settings = bus_settings_for(conf, ROLE_CTLD, NULL);
    self->echo = self->link ? bus_echo_open(daemon->loop, &settings, err) : NULL;
    return self->echo != NULL;
}

static void *start(const struct daemon *daemon, GError **err)
{
    struct controller *self = g_new0(struct controller, 1);
    self->sdiag = sdiag_new();
    self->time_zone = g_time_zone_new_local();
    if (!open_parts(self, daemon, err)) {
        finish(self);
        return NULL;
    }
    restore_logins(self->core, self->link);
    give_grants(self->core, self->link);
    self->runner = runner_new(daemon->loop, (struct runner_listener){finish_script_call, flush, self});
    start_lua_thread(self, daemon);
    log_info("controlling cluster %s in epoch %" G_GUINT64_FORMAT, self->core->name, self->core->record.epoch);
    self->writer = writer_start(self->disk, self->link, self->runner);
    uv_timer_init(daemon->loop, &self->timer);
    self->timer.data = self;
    flush(self);
    return self;
}

static void stop(void *state)
{
    struct controller *self = state;
    runner_stop(self->runner);
    flush(self);
    beacon_send_leaving(self->core);
    flush(self);
    writer_stop(self->writer);
    runner_free(self->runner);
    lua_thread_free(self->lua_thread);
    bus_echo_close(self->echo);
    uv_close((uv_handle_t *)&self->timer, NULL);
}

int main(int argc, char **argv)
{
    static const struct daemon_program program = {
        .name = "skerry-ctld",
        .summary = "Owns one cluster's nodes, partitions and jobs, and schedules them.",
        .start = start,
        .reload = reload,
        .stop = stop,
        .finish = finish,
    };
    return failover_main(argc, argv, &program);
}
