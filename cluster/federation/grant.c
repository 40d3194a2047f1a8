#include "cluster/federation/grant.h"

#include "cluster/federation/offer.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/policy/members.h"
#include "cluster/run/run.h"
#include "common/job/traits.h"
#include "federation/protocol/claim.h"

static const char *holder_of(const struct job *job)
{
    return g_intern_string(job_claim(job)->holder);
}

/* Another site gets no more of the payload than it needs: see common/job/travel.h. */
static void send_grant(struct core *core, const struct job *job)
{
    Grant grant = GRANT__INIT;
    grant.token = job_claim(job)->token;
    grant.id = job_id(job);
    grant.run = job->status.run;
    PB_SET(&grant, attended, job->status.attended);
    grant.array = job_array_view(job, core->batch->pool);
    grant.submit_time = job->status.submit_time;
    grant.eligible_time = job->status.eligible_time;
    for (size_t i = 0; i < job->component_count; i++) {
        JobSpec *labels = PB_NEW(core->batch->pool, job_spec);
        const JobSpec asked = spec_whole(job->siblings->asked[i]);
        spec_copy_fields(labels, &asked, SPEC_VARIES_IN_LOT);
        PB_ADD(core->batch->pool, &grant, labels, labels);
    }
    struct effect *effect = batch_send(core->batch, fed_address(holder_of(job)), VERB__FED_GRANT, &grant);
    effect->blob_count = payload_hashes(&job->payload, core->batch->pool, &effect->blobs);
    effect->leaves_site = !fed_peer(core, holder_of(job))->at_this_site;
}

static void send_recall(struct core *core, const struct job *job)
{
    Recall recall = RECALL__INIT;
    recall.token = job_claim(job)->token;
    recall.id = job_id(job);
    if (job->status.has_cancelled_by && job->status.cancelled_by != job->status.uid)
        PB_SET(&recall, cancelled_by, job->status.cancelled_by);
    FED_POST(core, holder_of(job), recalls, &recall);
}

void grant_take_claim(struct core *core, const char *sender, const Claim *claim)
{
    struct job *job = offer_take_claim(core, fed_peer(core, sender), claim);
    if (!job) {
        FED_POST(core, sender, denials, claim);
        return;
    }
    if (array_is_remainder(job))
        job = array_split(core, job->array, bitmap_next(job->array->waiting, 0));
    ClaimRecord record = CLAIM_RECORD__INIT;
    record.holder = sender;
    record.token = claim->token;
    siblings_set_claim(core, job, &record);
    job_changed(core, job);
    send_grant(core, job);
}

static void keep_report(struct core *core, struct job *job, const RunReport *report)
{
    ClaimRecord record = *job_claim(job);
    record.report = (RunReport *)report;
    PB_SET(&record, reported_at, core->now);
    siblings_set_claim(core, job, &record);
}

/* A running job is changed where it runs, but its origin sends its mail and decides on its next run. Another site may
 * not choose who gets this site's mail. */
static void adopt_changes(struct core *core, struct job *job)
{
    const JobView *remote = job_remote_view(job, 0);
    const JobSpec *own = job_spec(job), *there = remote ? remote->spec : NULL;
    if (!there)
        return;
    JobSpec changes = JOB_SPEC__INIT;
    if (g_strcmp0(there->mail_types, own->mail_types) != 0)
        changes.mail_types = there->mail_types;
    if (g_strcmp0(there->mail_user, own->mail_user) != 0 && fed_peer(core, holder_of(job))->at_this_site)
        changes.mail_user = there->mail_user;
    if (there->has_requeue && (!own->has_requeue || there->requeue != own->requeue))
        PB_SET(&changes, requeue, there->requeue);
    if (job_spec__get_packed_size(&changes) == 0)
        return;
    spec_amend(core, &job->components[0], &changes);
    JobSpec asked = spec_whole(job->siblings->asked[0]);
    pb_overlay(&asked, &changes);
    siblings_revise(core, job, 0, &asked);
}

static void adopt_hold(struct job *job, const RunReport *report)
{
    if (report->held_by_operator)
        job->status.hold = JOB_STATUS__HOLD__BY_ADMIN;
    else if (report->held_by_coordinator && !job_is_held_by_overseer(job))
        job->status.hold = JOB_STATUS__HOLD__BY_COORDINATOR;
    else if (report->n_components && report->components[0]->special_exit && !job_is_held_by_overseer(job))
        job->status.hold = JOB_STATUS__HOLD__BY_EXIT_CODE;
    else if (report->hold && !job->status.hold)
        job->status.hold = JOB_STATUS__HOLD__BY_REQUEUE;
}

/* An operator at the holder has shortened the run, which holds for later runs too. */
static void adopt_time_limit(struct core *core, struct job *job, uint32_t minutes)
{
    if (minutes == 0 || minutes >= job_time_limit(job))
        return;
    PB_SET(&job->status, max_time_limit, minutes);
    for (size_t i = 0; i < job->component_count; i++) {
        JobSpec changes = JOB_SPEC__INIT, asked = spec_whole(job->siblings->asked[i]);
        PB_SET(&changes, time_limit, minutes);
        if (asked.time_min > minutes)
            PB_SET(&changes, time_min, minutes);
        spec_amend(core, &job->components[i], &changes);
        pb_overlay(&asked, &changes);
        siblings_revise(core, job, i, &asked);
    }
}

static void conclude(struct core *core, struct job *job, JobState outcome, bool requeue)
{
    bool cancelled = job_claim(job)->recalled;
    const JobView *last = job_remote_view(job, 0);
    job_apply(job, JOB_WITHDRAW, requeue && cancelled ? JOB_STATE__CANCELLED : outcome);
    job->status.end_time = last && last->state == outcome && last->end_time ? last->end_time : core->now;
    if (requeue && last && last->system_comment)
        run_put_off(core, job);
    /* RequeueExit does not depend on JobRequeue. */
    bool by_exit_code = outcome == JOB_STATE__REQUEUED && last && last->exit_code;
    if (requeue && !cancelled && (by_exit_code ? PB_GET(job_spec(job), requeue, true) : job_may_requeue(core, job)))
        run_requeue(core, job, outcome);
    else
        job_changed(core, job);
}

static void take_back(struct core *core, struct job *job)
{
    bool cancelled = job_claim(job)->recalled;
    siblings_set_claim(core, job, NULL);
    job->attended_at = core->now;
    if (cancelled)
        run_end(core, job, JOB_STATE__CANCELLED);
    else
        job_changed(core, job);
}

static void act_on(struct core *core, struct job *job, const RunReport *report, enum claim_news news)
{
    if (news == CLAIM_UNUSED) {
        take_back(core, job);
        return;
    }
    if (report->n_components)
        keep_report(core, job, report);
    adopt_changes(core, job);
    if (news == CLAIM_RUNNING) {
        job_changed(core, job);
        return;
    }
    adopt_hold(job, report);
    adopt_time_limit(core, job, report->max_time_limit);
    const JobView *last = report->n_components ? report->components[0] : NULL;
    /* The holder has applied its RequeueExit, and the origin's counts too. */
    if (last && last->state == JOB_STATE__FAILED && !last->system_comment && !job_claim(job)->recalled &&
        run_requeues_for_exit(core, job, last->exit_code, last->exit_signal))
        conclude(core, job, JOB_STATE__REQUEUED, true);
    else
        conclude(core, job, last ? last->state : JOB_STATE__NODE_FAIL, news == CLAIM_ENDED_FOR_NOW);
}

void grant_take_report(struct core *core, const char *sender, const RunReport *report)
{
    struct job *job = jobs_find(core, report->id);
    enum claim_news news = claim_classify_report(job && job_is_away(job) ? job_claim(job) : NULL, sender, report);
    if (news != CLAIM_DISOWNED && news != CLAIM_OLD_NEWS)
        act_on(core, job, report, news);
    if (report->n_components == 0)
        return;
    ReportReceipt receipt = REPORT_RECEIPT__INIT;
    receipt.token = report->token;
    receipt.sequence = report->sequence;
    PB_SET(&receipt, disowned, news == CLAIM_DISOWNED);
    FED_POST(core, sender, receipts, &receipt);
}

void grant_recall(struct core *core, struct job *job)
{
    PB_SET(job->siblings->claim, recalled, true);
    job_changed(core, job);
    send_recall(core, job);
}

static int by_serial(const void *left, const void *right)
{
    return ((const struct job *)left)->status.serial < ((const struct job *)right)->status.serial ? -1 : 1;
}

static GList *jobs_away(const struct core *core)
{
    GList *jobs = NULL;
    EACH_VALUE (struct job, job, core->fed->away)
        if (job_is_away(job))
            jobs = g_list_prepend(jobs, job);
    return g_list_sort(jobs, by_serial);
}

uint32_t grants_abandon(struct core *core, const char *holder)
{
    g_autoptr(GList) jobs = jobs_away(core);
    uint32_t count = 0;
    for (const GList *link = jobs; link; link = link->next) {
        if (g_str_equal(holder_of(link->data), holder)) {
            conclude(core, link->data, JOB_STATE__NODE_FAIL, true);
            count++;
        }
    }
    return count;
}

void grants_abandon_parted(struct core *core)
{
    g_autoptr(GList) jobs = jobs_away(core);
    for (const GList *link = jobs; link; link = link->next)
        if (members_is_parted(core, holder_of(link->data)))
            conclude(core, link->data, JOB_STATE__NODE_FAIL, true);
}

void grants_forsake_foreign(struct core *core)
{
    g_autoptr(GList) jobs = jobs_away(core);
    for (const GList *link = jobs; link; link = link->next)
        if (members_is_foreign(core, holder_of(link->data)))
            conclude(core, link->data, JOB_STATE__NODE_FAIL, false);
}

void grants_repeat(struct core *core)
{
    g_autoptr(GList) jobs = jobs_away(core);
    for (const GList *link = jobs; link; link = link->next) {
        const struct job *job = link->data;
        enum claim_reminder reminder = claim_reminder(job_claim(job));
        if (reminder != CLAIM_NEEDS_NOTHING && fed_peer(core, holder_of(job))->due)
            (reminder == CLAIM_NEEDS_GRANT ? send_grant : send_recall)(core, job);
    }
}
