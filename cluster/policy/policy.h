/* The accounting policy inside the controller: who may run what, in which order, and at whose cost.
 * Like the rest of the core, it reads no clock and does no I/O. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "common/policy/people.h"
#include "proto/policy.pb-c.h"
#include "proto/share.pb-c.h"

/* What dbd sends is stored, unless it is older than what is already here. */
bool policy_update(struct core *core, const Policy *offered, GError **err);

/* NULL until dbd has sent one. */
const Policy *policy_current(const struct core *core);

/* Who is who, until the next policy. */
const people *policy_people(const struct core *core);

/* Rights. An operator or better may manage any job or node. The owner, a coordinator of the job's account
 * and an operator may manage a job; policy_oversees is the last two. PrivateData decides who may see it. */
bool policy_permits_verb(const struct core *core, const Caller *caller, Verb verb, GError **err);
bool policy_is_operator(const struct core *core, const Caller *caller);
bool policy_coordinates(const struct core *core, const Caller *caller, const char *account);
bool policy_oversees(const struct core *core, const Caller *caller, const struct job *job);
bool policy_may_see(const struct core *core, const Caller *caller, const struct job *job);

/* A process has the standing of its login. So this fails if the caller is from another site, and that login of this
 * site has any standing that the caller was not granted. */
bool policy_check_guest(const struct core *core, const Caller *caller, const char *login, GError **err);

/* The sites that have AccountingRights now, as a comma list. A job's owner says only what held at submission. */
void policy_set_granted_sites(struct core *core, const char *sites);

/* Whether a PrivateData setting, of this cluster or another, shows the caller something of a kind. See privacy_allows.
 */
bool policy_reveals(const struct core *core, const Caller *caller, uint32_t private_data, uint32_t kind,
                    const char *user, const char *account);

/* The caller owns it, and may keep it past this policy, on any thread. */
struct privileges *policy_copy_standing(const struct core *core, const Caller *caller);

/* At submission and at each update, for each component: checks the account, QOS and wckey against the user's
 * associations and the partition's lists of accounts and QOS, and fills in those that are unset, with strings that
 * live in pool or longer. If the time limit is unset, sets it to the least that the association and QOS allow, if
 * they limit it; the caller then applies the partition's default. Called once for each partition that the spec
 * names. */
bool policy_complete(const struct core *core, const char *user, const struct partition *partition, JobSpec *spec,
                     arena *pool, GError **err);

/* What a job would get that names neither; NULL if there is none. account may be NULL. Both borrow from the policy. */
const char *policy_default_account(const struct core *core, const char *user);
const char *policy_default_qos(const struct core *core, const char *user, const char *account);

/* Then, for the whole job, which has its specs but is not tracked: submit limits, and DenyOnLimit. count is how
 * many jobs it adds: the tasks of an array, or 0 for an update. */
bool policy_admit(struct core *core, const struct job *job, uint32_t count, GError **err);

/* The same, of a pending job that is already counted as one. */
bool policy_would_admit_again(struct core *core, const struct job *job);

/* Brings the counters behind the limits up to date with the job as it now is. It is called after every change and
 * after a restart, so it keeps in job->tally what it last counted. policy_forget frees that. */
void policy_track(struct core *core, struct job *job);
void policy_forget(struct core *core, struct job *job);

/* The reason ("AssocGrpCpuLimit") why a limit keeps this pending job from starting now, or NULL. Of an array's
 * waiting tasks it judges one. placements has one for each component: first each shape's least, with partition
 * standing for the first component's, and once nodes are chosen the real ones. */
const char *policy_blocks(struct core *core, const struct job *job, const struct partition *partition,
                          const Placement *const *placements);

/* Whether a job that finds no room may keep nodes from the jobs behind it: not with the QOS flag NoReserve, nor with
 * a priority below MinPrioThreshold. */
bool policy_may_keep_nodes(const struct core *core, const struct job *job, const struct partition *partition,
                           uint32_t priority);

/* Whether a limit adds up this job with others, so that its start could stop one like it. */
bool policy_counts_starts(const struct core *core, const struct job *job, const struct partition *partition);

/* NULL if there is none of that name, or the name is NULL. */
const Qos *policy_qos(const struct core *core, const char *name);

/* Whether any QOS may preempt this one. */
bool policy_qos_is_preempted(const struct core *core, const Qos *qos);

/* Whether a QOS flag (PartitionTimeLimit, PartitionMaxNodes, PartitionMinNodes...) is set on the spec's QOS. */
bool policy_qos_has_flag(const struct core *core, const JobSpec *spec, const char *flag);

/* At least 1. For a pending job that is not held and has no priority set outright. */
uint32_t policy_priority(struct core *core, const struct job *job, const struct partition *partition);

/* The name of the factor that does most to give one waiting job a higher priority than another. */
const char *policy_leading_factor(struct core *core, const struct job *leader, const struct partition *leader_partition,
                                  const struct job *job, const struct partition *partition);

/* For sprio, in pool: the factors of a pending job's priority, and what each is multiplied by. */
JobPriority *policy_explain_priority(struct core *core, const struct job *job, const struct partition *partition,
                                     arena *pool);
Factors *policy_priority_weights(const struct core *core, arena *pool);

/* Fills in whom a component's segment in a partition is charged to: account_path, association_partition, partition_qos
 * and usage_factor. */
void policy_charge(const struct core *core, const struct job *job, size_t component, const char *partition,
                   Segment *segment, arena *pool);

/* The running jobs that must end, because their association or QOS has used up its GrpTRESMins or GrpWall. The caller
 * frees the list. */
GPtrArray *policy_overdrawn_jobs(const struct core *core);
