/* strigger --set, --get and --clear. */
#include <string.h>

#include "cluster/feature/trigger/table.h"
#include "cluster/job/array.h"
#include "cluster/job/table.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/policy.h"
#include "cluster/request/targets.h"

#define JOB_ONLY_EVENTS (EVENT(TIME) | EVENT(FINI))
#define JOB_EVENTS (JOB_ONLY_EVENTS | EVENT(DOWN) | EVENT(FAIL))

enum {
    MAX_TRIGGERS = 10000,
    MAX_TRIGGERS_OF_A_USER = 1000,
    MAX_PROGRAM_BYTES = 4096,
    MAX_OFFSET = 366 * 86400,
    PAGE_BYTES = 1 << 20,
};

static bool check_events(const Trigger *asked, GError **err)
{
    unsigned events = 0;
    for (size_t i = 0; i < asked->n_events; i++) {
        if (!protobuf_c_enum_descriptor_get_value(&trigger__event__descriptor, asked->events[i]) ||
            events & 1U << asked->events[i])
            return error_set(err, ERR__BAD_INPUT, "event %d is unknown or repeated", asked->events[i]);
        events |= 1U << asked->events[i];
    }
    if (!events)
        return error_set(err, ERR__BAD_INPUT, "a trigger needs an event, such as --down or --fini");
    if (asked->job && (asked->nodes || events & ~JOB_EVENTS))
        return error_set(err, ERR__UNSUPPORTED, "--jobid goes only with --fini, --time, --down and --fail");
    if (!asked->job && events & JOB_ONLY_EVENTS)
        return error_set(err, ERR__BAD_INPUT, "--fini and --time need --jobid");
    if (asked->nodes && events & ~NODE_EVENTS)
        return error_set(err, ERR__BAD_INPUT, "--node goes only with --down, --up, --drained, --fail and --idle");
    if (asked->offset < -MAX_OFFSET || asked->offset > MAX_OFFSET)
        return error_set(err, ERR__TOO_LARGE, "--offset may be at most %d seconds", MAX_OFFSET);
    return asked->offset >= 0 || events & EVENT(TIME) ||
           error_set(err, ERR__BAD_INPUT, "only --time can be foreseen with a negative --offset");
}

static bool check_program(const char *program, GError **err)
{
    g_auto(GStrv) words = NULL;
    if (strlen(program) > MAX_PROGRAM_BYTES)
        return error_set(err, ERR__TOO_LARGE, "--program may take at most %d bytes", MAX_PROGRAM_BYTES);
    return (g_shell_parse_argv(program, NULL, &words, NULL) && g_path_is_absolute(words[0])) ||
           error_set(err, ERR__BAD_INPUT, "--program \"%s\" is not a whole path, with any arguments", program);
}

/* Such a job asks as its login does, so nothing tells the two apart. */
static bool runs_guests_job(const struct core *core, const Caller *caller)
{
    EACH_VALUE (const struct job, job, core->jobs->active)
        if (job->owner->site && job->status.uid == caller->uid)
            return true;
    return false;
}

/* Only a controller that is root can hand a program to anyone but itself. */
static bool check_setter(const struct core *core, const Caller *caller, const Trigger *asked, GError **err)
{
    if (caller->site || !caller->user)
        return error_set(err, ERR__DENIED, "only the users of a cluster's own site may set triggers");
    if (runs_guests_job(core, caller))
        return error_set(err, ERR__DENIED,
                         "\"%s\" may not set triggers while a job from another site runs as that login", caller->user);
    if (!caller->is_site_admin && !g_str_equal(core->conf->slurm_user, "root"))
        return error_set(err, ERR__DENIED, "only root and %s may set triggers, since the controller runs as %s",
                         core->conf->slurm_user, core->conf->slurm_user);
    return asked->job || policy_is_operator(core, caller) ||
           error_set(err, ERR__DENIED, "only an operator may set a trigger without --jobid");
}

/* A trigger is kept under the id of its job's first component. */
static bool find_job(const struct core *core, const Caller *caller, Trigger *record, GError **err)
{
    const struct job *job = jobs_require(core, record->job, NULL, err);
    if (!job || !targets_check_rights(core, caller, job, err))
        return false;
    record->job = job_id(job);
    const struct array *array = array_find(core, record->job);
    return (array ? array->unfinished > 0 : !job_is_over(job)) ||
           error_set(err, ERR__JOB_FINISHED, "job %u has ended", record->job);
}

static bool find_nodes(const struct core *core, Trigger *record, arena *pool, GError **err)
{
    g_autoptr(bitmap) nodes = machine_parse_nodes(core->machine, record->nodes, err);
    if (nodes)
        record->nodes = machine_fold_nodes(core->machine, nodes, pool);
    return nodes != NULL;
}

static bool is_same(const Trigger *one, const Trigger *other)
{
    return one->job == other->job && one->offset == other->offset && one->n_events == other->n_events &&
           memcmp(one->events, other->events, one->n_events * sizeof *one->events) == 0 &&
           g_strcmp0(one->nodes, other->nodes) == 0 && g_str_equal(one->program, other->program);
}

static bool check_room(const struct core *core, const Caller *caller, const Trigger *record, GError **err)
{
    unsigned own = 0;
    EACH_TRIGGER (trigger, core) {
        own += trigger->record->uid == caller->uid;
        if (trigger->record->uid == caller->uid && is_same(trigger->record, record))
            return error_set(err, ERR__EXISTS, "Duplicate event trigger: it is the same as trigger %u",
                             trigger->record->id);
    }
    unsigned most = caller->is_site_admin ? MAX_TRIGGERS : MAX_TRIGGERS_OF_A_USER;
    if (own >= most)
        return error_set(err, ERR__TOO_LARGE, "you may have at most %u triggers", most);
    return caller->is_site_admin || g_tree_nnodes(core->triggers->by_key) < MAX_TRIGGERS ||
           error_set(err, ERR__TOO_LARGE, "the cluster has its limit of %d triggers", MAX_TRIGGERS);
}

bool triggers_handle_set(struct core *core, struct request *request, GError **err)
{
    static const uint32_t given_fields[] = {1, 2, 3, 4, 5, 6};
    const Caller *caller = request->caller;
    Trigger record = *(const Trigger *)request->body;
    pb_project(&record, given_fields, G_N_ELEMENTS(given_fields));
    if (!check_events(&record, err) || !check_program(record.program, err) ||
        !check_setter(core, caller, &record, err) || (record.job && !find_job(core, caller, &record, err)) ||
        (record.nodes && !find_nodes(core, &record, request->pool, err)) || !check_room(core, caller, &record, err))
        return false;
    PB_SET(&core->record, last_trigger_id, core->record.last_trigger_id + 1);
    core->record_changed = true;
    PB_SET(&record, id, core->record.last_trigger_id);
    PB_SET(&record, uid, caller->uid);
    PB_SET(&record, gid, caller->gid);
    record.user = caller->user;
    triggers_follow_nodes(core);
    trigger_mark_changed(core, trigger_add(core, &record));
    return true;
}

static bool is_own(const Caller *caller, const Trigger *record)
{
    return !caller->site && caller->uid == record->uid;
}

static bool matches(const struct core *core, const struct request *request, const Trigger *record)
{
    const TriggerFilter *filter = request->body;
    bool is_private = core->conf->private_data & (record->job ? PRIVATE_JOBS : PRIVATE_NODES);
    return PB_GET(filter, id, record->id) == record->id && PB_GET(filter, job, record->job) == record->job &&
           (!filter->user || g_str_equal(filter->user, identity_of_login(core, record->user))) &&
           (!is_private || is_own(request->caller, record) || policy_is_operator(core, request->caller));
}

bool triggers_handle_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    TriggerPage *page = PB_NEW(request->pool, trigger_page);
    uint64_t key = 0;
    size_t bytes = 0;
    if (request->envelope->cursor.len == sizeof key)
        memcpy(&key, request->envelope->cursor.data, sizeof key);
    for (struct trigger *trigger; bytes < PAGE_BYTES && (trigger = triggers_after(core, key)); key = trigger->key) {
        if (matches(core, request, trigger->record)) {
            Trigger *view = arena_copy(request->pool, trigger->record, sizeof *view);
            view->user = identity_of_login(core, view->user);
            PB_ADD(request->pool, page, triggers, view);
            bytes += trigger__get_packed_size(trigger->record);
        }
    }
    if (bytes >= PAGE_BYTES)
        request->cursor = (ProtobufCBinaryData){sizeof key, arena_copy(request->pool, &key, sizeof key)};
    request->reply = page;
    return true;
}

bool triggers_handle_clear(struct core *core, struct request *request, GError **err)
{
    const TriggerFilter *filter = request->body;
    g_autoptr(GPtrArray) to_clear = g_ptr_array_new();
    const Trigger *anothers = NULL;
    if (!filter->has_id && !filter->has_job && !filter->user)
        return error_set(err, ERR__BAD_INPUT, "--clear needs --id, --jobid or --user");
    EACH_TRIGGER (trigger, core) {
        if (!matches(core, request, trigger->record))
            continue;
        if (request->caller->is_site_admin || is_own(request->caller, trigger->record))
            g_ptr_array_add(to_clear, trigger);
        else
            anothers = trigger->record;
    }
    if (to_clear->len == 0 && anothers)
        return error_set(err, ERR__DENIED, "trigger %u belongs to %s", anothers->id, anothers->user);
    EACH_ITEM (struct trigger, trigger, to_clear)
        trigger_remove(core, trigger);
    return to_clear->len > 0 || error_set(err, ERR__NOT_FOUND, "cluster \"%s\" has no such trigger", core->name);
}
