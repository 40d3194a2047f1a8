#include "cluster/federation/guest.h"

#include "cluster/admit/admit.h"
#include "cluster/federation/received_offer.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/record.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/node/machine.h"
#include "cluster/policy/members.h"
#include "cluster/run/run.h"
#include "common/job/traits.h"
#include "common/job/travel.h"

static struct job *find_claim(const struct core *core, const char *origin, uint64_t token)
{
    struct job *job = g_hash_table_lookup(core->fed->claims, &token);
    return job && job->guest->origin == origin ? job : NULL;
}

static struct job *find_guest(const struct core *core, const char *origin, uint64_t token, uint32_t id)
{
    struct job *job = find_claim(core, origin, token);
    return job && !job_is_claimant(job) && job_id(job) == id ? job : NULL;
}

/* Only a claimant can start, and its token is never used again: so once that is released, the promise holds. */
static void renounce(struct core *core, const char *origin, uint64_t token, uint32_t id)
{
    struct job *job = find_claim(core, origin, token);
    if (job && job_is_claimant(job))
        claimant_lapse(core, job);
    RunReport report = RUN_REPORT__INIT;
    report.token = token;
    report.id = id;
    FED_POST(core, origin, reports, &report);
}

static bool nodes_are_usable(const struct core *core, const struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++) {
        const Placement *placement = job->components[i].placement;
        for (size_t j = 0; j < placement->n_shares; j++)
            if (!bitmap_test(core->machine->usable, machine_node(core->machine, placement->shares[j]->node)->index))
                return false;
    }
    return true;
}

/* The origin grants a job again only when it is done with the last run. One that is still going was given up. */
static bool clear_earlier_run(struct core *core, const char *origin, uint32_t id)
{
    struct job *earlier = jobs_find(core, id);
    if (!earlier)
        return true;
    if (!earlier->guest || earlier->guest->origin != origin)
        return false;
    if (!job_is_finished(earlier)) {
        run_end(core, earlier, JOB_STATE__NODE_FAIL);
        return false;
    }
    if (earlier->unaccounted)
        job_account(core, earlier, false);
    jobs_purge(core, earlier);
    return true;
}

static ArrayView *copy_task_view(const ArrayView *view)
{
    if (!view)
        return NULL;
    ArrayView *copy = g_new(ArrayView, 1);
    array_view__init(copy);
    pb_overlay(copy, view);
    copy->pending = NULL;
    return copy;
}

/* The claimant was made for whichever job was first in the lot at the time. But job_submit.lua has seen this very
 * job, and has the last word. */
static void take_labels(struct core *core, struct job *job, const Grant *grant, bool from_this_site)
{
    job->status.submit_time = MIN(grant->submit_time, core->now);
    job->status.eligible_time = MIN(grant->eligible_time, core->now);
    for (size_t i = 0; i < job->component_count && !core_runs_job_submit(core); i++) {
        struct spec *old = job->components[i].spec;
        JobSpec spec = spec_whole(old);
        const char *usual_work_dir = spec.work_dir;
        spec_copy_fields(&spec, grant->labels[i], SPEC_VARIES_IN_LOT);
        if (!from_this_site)
            travel_spec(&spec);
        if (!spec.work_dir)
            spec.work_dir = usual_work_dir;
        job->components[i].spec = spec_keep(core, &spec);
        spec_release(core, old);
    }
}

/* An origin that has not heard of the script here still offers lots, and may grant a job that the script has not seen.
 */
static bool script_has_seen(const struct core *core, const struct job *claimant, const Grant *grant)
{
    return !core_runs_job_submit(core) || grant->id == job_id(claimant) ||
           (grant->array && grant->array->id == job_id(claimant));
}

static bool can_start(struct core *core, const struct job *job, const char *origin, const Grant *grant)
{
    if (grant->n_labels != job->component_count || !script_has_seen(core, job, grant))
        return false;
    for (size_t i = 0; i < job->component_count; i++)
        if (!admit_form(grant->labels[i], NULL) || members_origin(core, grant->id + i) != origin ||
            !clear_earlier_run(core, origin, grant->id + i))
            return false;
    return nodes_are_usable(core, job);
}

/* The origin hears the reason when it next offers the job. */
static bool read_grant(struct core *core, const struct request *request, const Payload **payload)
{
    const Grant *grant = request->body;
    g_autoptr(GError) err = NULL;
    if (pb_check_known(grant, &err) &&
        (!grant->has_payload || (*payload = payload_check(request->pool, grant->payload, &err))))
        return true;
    if (error_code(err) == ERR__INCOMPATIBLE)
        g_hash_table_insert(core->fed->unknown_grants, GUINT_TO_POINTER(grant->id), g_strdup(err->message));
    return false;
}

bool guest_handle_grant(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const Grant *grant = request->body;
    const char *origin = request->from.cluster;
    struct job *job = find_guest(core, origin, grant->token, grant->id);
    if (job) {
        guest_note_change(core, job);
        return true;
    }
    job = find_claim(core, origin, grant->token);
    claimant_note_grant(core, request, job);
    const Payload *payload = NULL;
    if (!job || !job_is_claimant(job) || !read_grant(core, request, &payload) || !can_start(core, job, origin, grant)) {
        renounce(core, origin, grant->token, grant->id);
        return true;
    }
    claimant_conclude(core, job);
    job->guest->form = GUEST_GRANTED;
    job->guest->array = copy_task_view(grant->array);
    take_labels(core, job, grant, g_strcmp0(request->from.site, core->conf->site_name) == 0);
    job->status.run = grant->run;
    PB_SET(&job->status, attended, grant->attended);
    job->attended_at = core->now;
    if (payload)
        job->payload = payload_store(core, payload);
    jobs_add_with_id(core, job, grant->id);
    run_launch(core, job);
    return true;
}

void guest_take_recall(struct core *core, const char *sender, const Recall *recall)
{
    struct job *job = find_guest(core, sender, recall->token, recall->id);
    if (!job) {
        renounce(core, sender, recall->token, recall->id);
    } else if (job_is_finished(job)) {
        guest_note_change(core, job);
    } else {
        PB_SET(&job->status, cancelled_by, PB_GET(recall, cancelled_by, job->status.uid));
        run_end(core, job, JOB_STATE__CANCELLED);
    }
}

static void settle_if_finished(struct core *core, struct job *job)
{
    if (!job_is_finished(job) || job->guest->settled)
        return;
    job->guest->settled = true;
    job_reconsider(core, job);
}

void guest_take_receipt(struct core *core, const char *sender, const ReportReceipt *receipt)
{
    struct job *job = find_claim(core, sender, receipt->token);
    if (!job || job_is_claimant(job))
        return;
    struct guest *guest = job->guest;
    if (receipt->disowned && !job_is_ending(job))
        run_end(core, job, JOB_STATE__NODE_FAIL);
    if (receipt->sequence != guest->sequence || guest->unreported_link.data)
        return;
    guest->acknowledged = true;
    settle_if_finished(core, job);
}

void guest_note_change(struct core *core, struct job *job)
{
    struct guest *guest = job->guest;
    if (guest->form != GUEST_GRANTED || guest->unreported_link.data)
        return;
    guest->acknowledged = false;
    guest->unreported_link.data = job;
    g_queue_push_tail_link(&core->fed->unreported, &guest->unreported_link);
}

static void send_report(struct core *core, const struct job *job)
{
    arena *pool = core->batch->pool;
    RunReport report = RUN_REPORT__INIT;
    report.token = job->guest->token;
    report.id = job_id(job);
    report.sequence = job->guest->sequence;
    for (size_t i = 0; i < job->component_count; i++)
        PB_ADD(pool, &report, components, job_view(core, job, i, VIEW_ALL, pool));
    PB_SET(&report, requeue, job->run->status.requeue);
    PB_SET(&report, hold, job->status.hold != JOB_STATUS__HOLD__NOT_HELD);
    report.has_held_by_operator = report.held_by_operator = job->status.hold == JOB_STATUS__HOLD__BY_ADMIN;
    report.has_held_by_coordinator = report.held_by_coordinator = job->status.hold == JOB_STATUS__HOLD__BY_COORDINATOR;
    if (job->status.has_max_time_limit)
        PB_SET(&report, max_time_limit, job->status.max_time_limit);
    FED_POST(core, job->guest->origin, reports, &report);
}

void guests_report(struct core *core)
{
    for (GList *link; (link = g_queue_pop_head_link(&core->fed->unreported));) {
        const struct job *job = g_steal_pointer(&link->data);
        job->guest->sequence = fed_stamp(core);
        send_report(core, job);
    }
}

/* A repeat keeps its sequence number, so that a receipt that is slower than the repeats still counts. */
void guests_repeat(struct core *core, bool all)
{
    EACH_VALUE (struct job, job, core->fed->claims) {
        const struct guest *guest = job->guest;
        if (guest->form != GUEST_GRANTED || guest->settled)
            continue;
        if (members_is_parted(core, guest->origin))
            settle_if_finished(core, job);
        else if (!fed_peer(core, guest->origin)->due)
            continue;
        else if (!guest->sequence)
            guest_note_change(core, job);
        else if ((all || !guest->acknowledged) && !guest->unreported_link.data)
            send_report(core, job);
    }
}

void guests_end_foreign(struct core *core)
{
    g_autoptr(GPtrArray) foreign = g_ptr_array_new();
    EACH_VALUE (struct job, job, core->jobs->active)
        if (job->guest && !job_is_ending(job) && members_is_foreign(core, job->guest->origin))
            g_ptr_array_add(foreign, job);
    EACH_ITEM (struct job, job, foreign)
        run_end(core, job, JOB_STATE__NODE_FAIL);
}

GPtrArray *guests_of_array(const struct core *core, uint32_t array_id)
{
    GPtrArray *tasks = g_ptr_array_new();
    EACH_VALUE (struct job, job, core->fed->claims)
        if (job->guest->array && job->guest->array->id == array_id)
            g_ptr_array_add(tasks, job);
    return tasks;
}

void guest_free(struct core *core, struct job *job)
{
    struct guest *guest = g_steal_pointer(&job->guest);
    if (!guest)
        return;
    if (guest->form == GUEST_OFFER)
        g_hash_table_remove(fed_peer(core, guest->origin)->received_offers, &guest->lot);
    else
        g_hash_table_remove(core->fed->claims, &guest->token);
    if (guest->unreported_link.data)
        g_queue_unlink(guest->form == GUEST_OFFER ? &core->fed->unanswered : &core->fed->unreported,
                       &guest->unreported_link);
    g_free(guest->array);
    g_free(guest);
}

GuestRecord *guest_save(const struct job *job, arena *pool)
{
    if (!job->guest)
        return NULL;
    GuestRecord *record = PB_NEW(pool, guest_record);
    record->origin = job->guest->origin;
    record->token = job->guest->token;
    record->array = job->guest->array;
    return record;
}

void guest_restore(struct core *core, struct job *job, const GuestRecord *record)
{
    if (!record)
        return;
    job->guest = g_new(struct guest, 1);
    *job->guest = (struct guest){
        .form = GUEST_GRANTED,
        .origin = g_intern_string(record->origin),
        .token = record->token,
        .array = copy_task_view(record->array),
    };
    g_hash_table_insert(core->fed->claims, &job->guest->token, job);
}
