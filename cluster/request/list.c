/* What squeue and scontrol show of jobs and steps. */
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/policy/policy.h"
#include "cluster/request/handlers.h"
#include "cluster/request/paging.h"
#include "cluster/run/step.h"
#include "cluster/sched/backfill.h"
#include "common/text/indexset.h"

static const struct {
    const char *field;
    enum view_detail part;
} costly_fields[] = {
    {"dependency", VIEW_DEPENDENCY},      {"requested", VIEW_RESOURCES},
    {"allocated", VIEW_RESOURCES},        {"shares", VIEW_SHARES},
    {"viable_clusters", VIEW_CLUSTERS},   {"active_clusters", VIEW_CLUSTERS},
    {"start_time", VIEW_EXPECTATION},     {"end_time", VIEW_EXPECTATION},
    {"expected_nodes", VIEW_EXPECTATION}, {"quote", VIEW_QUOTE},
};

struct listing {
    JobPage page; /* first, since the listing is the reply */
    unsigned details;
    bool has_queued_jobs;
    const ProtobufCMessageDescriptor *view_type, *spec_type; /* with the fields wanted; NULL for all */
    const void *last_spec;                                   /* a struct spec, or the JobSpec of a job that is away */
    ProtobufCBinaryData last_packed;
};

static unsigned wanted_parts(const JobQuery *query)
{
    unsigned details = query->n_view_fields ? 0 : VIEW_ALL;
    for (size_t i = 0; i < query->n_view_fields; i++) {
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(&job_view__descriptor, query->view_fields[i]);
        for (size_t j = 0; field && j < G_N_ELEMENTS(costly_fields); j++)
            if (g_str_equal(field->name, costly_fields[j].field))
                details |= costly_fields[j].part;
    }
    return details;
}

/* Like jobs come in runs, so most rows can leave their spec out. */
static JobSpec *spec_if_new(struct listing *listing, const JobSpec *shown, const struct spec *own, arena *pool)
{
    const void *spec = shown == own->message ? (const void *)own : shown;
    if (spec == listing->last_spec)
        return NULL;
    JobSpec narrow = spec == own ? spec_whole(own) : *shown;
    narrow.base.descriptor = listing->spec_type;
    const ProtobufCBinaryData packed = pb_pack_in(pool, &narrow), last = listing->last_packed;
    listing->last_spec = spec;
    listing->last_packed = packed;
    if (last.data && last.len == packed.len && memcmp(last.data, packed.data, last.len) == 0)
        return NULL;
    return arena_copy(pool, &narrow, sizeof narrow);
}

static void add_job(struct core *core, struct request *request, const struct match *match, struct pager *pager,
                    void *page)
{
    struct listing *listing = page;
    if (!pager_wants_row(pager))
        return;
    JobView *view = job_view(core, match->job, match->component, listing->details, request->pool);
    listing->has_queued_jobs |= match->job->queued != NULL;
    if (match->tasks && bitmap_count(match->tasks) > 1) {
        view->array->pending = arena_adopt(request->pool, indexset_fold(match->tasks));
    } else if (match->tasks) {
        view->array->pending = NULL;
        PB_SET(view->array, task, bitmap_next(match->tasks, 0));
    }
    if (listing->view_type) {
        view->base.descriptor = listing->view_type;
        view->spec = spec_if_new(listing, view->spec, match->job->components[match->component].spec, request->pool);
    }
    PB_ADD(request->pool, &listing->page, jobs, view);
    pager_count_row(pager, view);
}

bool handle_job_list(struct core *core, struct request *request, GError **err)
{
    const JobQuery *query = request->body;
    struct listing *listing = ARENA_NEW(request->pool, struct listing, 1);
    *listing = (struct listing){JOB_PAGE__INIT, wanted_parts(query)};
    if (query->n_view_fields) {
        listing->details |= VIEW_NO_CAPTIONS;
        listing->view_type = pb_narrow(request->pool, &job_view__descriptor, query->view_fields, query->n_view_fields);
        listing->spec_type = pb_narrow(request->pool, &job_spec__descriptor, query->spec_fields, query->n_spec_fields);
    }
    if (!page_jobs(core, request, add_job, listing, err))
        return false;
    if (listing->has_queued_jobs && listing->details & VIEW_EXPECTATION && backfill_await(core, request, false))
        request->cursor = (ProtobufCBinaryData){0};
    return true;
}

static void add_steps(struct core *core, struct request *request, const struct match *match, struct pager *pager,
                      void *page)
{
    if (job_is_away(match->job))
        PB_ADD(request->pool, (StepPage *)page, holders, job_claim(match->job)->holder);
    if (!match->job->run)
        return;
    EACH_ITEM (const struct step, step, match->job->run->steps) {
        if (match->ref && match->ref->has_step && match->ref->step != step_id(step))
            continue;
        for (size_t i = 0; i < step->record->n_views; i++) {
            if (step->record->views[i]->component != match->component || step->record->views[i]->has_end_time ||
                !pager_wants_row(pager))
                continue;
            StepView *view = arena_copy(request->pool, step->record->views[i], sizeof *view);
            PB_SET(view, elapsed, step_elapsed(step, core->now));
            view->cluster = core->name;
            view->user = job_owner(match->job);
            PB_ADD(request->pool, (StepPage *)page, steps, view);
            pager_count_row(pager, view);
        }
    }
}

bool handle_step_list(struct core *core, struct request *request, GError **err)
{
    return page_jobs(core, request, add_steps, PB_NEW(request->pool, step_page), err);
}

bool handle_job_script(struct core *core, struct request *request, GError **err)
{
    const JobRef *ref = request->body;
    JobFilter filter = JOB_FILTER__INIT;
    PB_ADD(request->pool, &filter, jobs, (JobRef *)ref);
    g_autoptr(selection) found = selection_new(core, request->caller, &filter, 0, err);
    if (!found)
        return false;
    const struct match *match = selection_next(found);
    if (!match)
        return error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no job %u", core->name, ref->id);
    if (!job_belongs_to(match->job, request->caller) && !policy_is_operator(core, request->caller))
        return error_set(err, ERR__DENIED, "only its owner or an operator may read the script of job %u", ref->id);
    if (!job_is_batch(match->job))
        return error_set(err, ERR__NOT_FOUND, "job %u is not a batch job", ref->id);
    request->script = &match->job->payload;
    return true;
}
