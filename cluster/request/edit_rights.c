#include "cluster/request/edit_rights.h"

#include "cluster/federation/fed.h"
#include "cluster/policy/members.h"
#include "cluster/policy/policy.h"
#include "common/job/pattern.h"
#include "common/job/traits.h"

static const char *first_set(const JobSpec *changes, enum spec_trait trait)
{
    const struct spec_fields *fields = spec_fields_with(trait);
    for (size_t i = 0; i < fields->count; i++)
        if (pb_is_set(changes, fields->items[i]))
            return fields->items[i]->name;
    return NULL;
}

bool edit_rights_check_fields(const struct core *core, const Caller *editor, const struct job *job,
                              const JobSpec *changes, GError **err)
{
    const char *field = first_set(changes, SPEC_EDIT_BY_OPERATOR);
    if (field && !policy_is_operator(core, editor))
        return error_set(err, ERR__DENIED, "only an operator may change a job's %s", field);
    field = first_set(changes, SPEC_EDIT_BY_OWNER);
    if (field && !job_runs_as(job, editor))
        return error_set(err, ERR__DENIED, "only its owner may change a job's %s", field);
    return !job_runs_as(job, editor) || policy_check_guest(core, editor, job_login(job), err);
}

/* At another site a job has other files, another environment and another login. */
static bool check_sites(struct core *core, const JobSpec *old, const JobSpec *new, GError **err)
{
    size_t count;
    Member *const *members = members_all(core, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = g_intern_string(members[i]->cluster);
        if (name != core->name && !fed_peer(core, name)->at_this_site && members_permitted(core, new, name, false) &&
            !members_permitted(core, old, name, false))
            return error_set(err, ERR__DENIED, "only its owner may send a job to cluster \"%s\", at another site",
                             name);
    }
    return true;
}

/* The editor's own changes have passed edit_rights_check_fields, so any difference is the script's. */
static bool check_owners_fields(const JobSpec *old, const JobSpec *new, GError **err)
{
    g_autoptr(GBytes) before = spec_pack_fields(old, SPEC_EDIT_BY_OWNER);
    g_autoptr(GBytes) after = spec_pack_fields(new, SPEC_EDIT_BY_OWNER);
    return g_bytes_equal(before, after) ||
           error_set(err, ERR__DENIED,
                     "only its owner may change a job's files, environment or mail, as job_submit.lua would");
}

static bool check_name(const JobSpec *old, const JobSpec *new, GError **err)
{
    const bool names_files = pattern_has_name(old->input) || pattern_has_name(old->output) ||
                             pattern_has_name(old->error) || pattern_has_name(old->burst_buffer);
    return g_strcmp0(old->name, new->name) == 0 || (spec_owners_name(old) && !names_files) ||
           error_set(err, ERR__DENIED, "only its owner may rename this job, since that could change its files");
}

static bool check_account(const struct core *core, const Caller *editor, const JobSpec *old, const JobSpec *new,
                          GError **err)
{
    if (g_strcmp0(old->account, new->account) == 0 ||
        (policy_coordinates(core, editor, old->account) && policy_coordinates(core, editor, new->account)))
        return true;
    return error_set(err, ERR__DENIED, "a coordinator may move a job only between the accounts that they coordinate");
}

/* Anyone but an operator may only make a job less urgent, and a running one shorter. */
static bool check_direction(const struct job *job, const JobSpec *old, const JobSpec *new, GError **err)
{
    const JobStatus *status = &job->status;
    if (new->nice < MIN(old->nice, status->min_nice))
        return status->min_nice
                   ? error_set(err, ERR__DENIED, "an operator set the job's nice value to %d", status->min_nice)
                   : error_set(err, ERR__DENIED, "only an operator may give a job a negative nice value");
    if (new->priority != old->priority &&new->priority > job->priority)
        return error_set(err, ERR__DENIED, "only an operator may raise a job's priority");
    if (!job_is_pending(job) && new->time_limit > old->time_limit)
        return error_set(err, ERR__DENIED, "only an operator may give a running job more time");
    if (status->has_max_time_limit && new->time_limit > MAX(old->time_limit, status->max_time_limit))
        return error_set(err, ERR__DENIED, "an operator limited the job to %u minutes", status->max_time_limit);
    return true;
}

bool edit_rights_check_result(struct core *core, const Caller *editor, const struct job *job, const JobSpec *old,
                              const JobSpec *new, GError **err)
{
    if (!job_runs_as(job, editor) &&
        (!check_owners_fields(old, new, err) || !check_name(old, new, err) || !check_sites(core, old, new, err)))
        return false;
    return policy_is_operator(core, editor) ||
           (check_direction(job, old, new, err) &&
            (job_belongs_to(job, editor) || check_account(core, editor, old, new, err)));
}

void edit_rights_keep_name(const Caller *editor, const struct job *job, const JobSpec *changes, const char *old_name,
                           JobSpec *spec)
{
    if (changes->name && job_runs_as(job, editor))
        spec->owners_name = NULL;
    else if (changes->name && !spec->owners_name)
        spec->owners_name = old_name;
}

void edit_rights_note(const struct core *core, const Caller *editor, struct job *job, const JobSpec *changes,
                      uint32_t old_time_limit)
{
    if (!policy_is_operator(core, editor))
        return;
    const uint32_t limit = job_time_limit(job);
    if (limit < old_time_limit || (limit > old_time_limit && job->status.has_max_time_limit))
        PB_SET(&job->status, max_time_limit, limit);
    if (changes->has_nice)
        PB_SET(&job->status, min_nice, MAX(changes->nice, 0));
}
