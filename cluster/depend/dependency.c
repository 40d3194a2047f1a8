#include "cluster/depend/dependency.h"

#include <string.h>

#include "cluster/depend/singleton.h"
#include "cluster/depend/watch.h"
#include "cluster/job/array.h"
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "common/base/limits.h"
#include "common/text/number.h"

/* Each task of an array that waits with aftercorr has its own copy of every term. */
#define MAX_TERMS_WITH_AFTERCORR 32

/* How long a request waits to hear of a job on another cluster. */
#define PATIENCE_MS 1000

#define OPEN JOB_RECORD__CONDITION__OPEN
#define MET JOB_RECORD__CONDITION__MET
#define BROKEN JOB_RECORD__CONDITION__BROKEN

static const struct kind {
    const char *name;
    JobRecord__Condition on_success;
    JobRecord__Condition on_failure;
    bool needs_only_start;
    bool per_task;
    bool by_name; /* it names no job */
} kinds[] = {
    {"after", MET, MET, .needs_only_start = true},
    {"afterany", MET, MET},
    {"afterburstbuffer", MET, MET},
    {"afterok", MET, BROKEN},
    {"afternotok", BROKEN, MET},
    {"aftercorr", MET, BROKEN, .per_task = true},
    {"singleton", .by_name = true},
};

struct term {
    const struct kind *kind;
    Watch target; /* as written */
    uint32_t delay_minutes;
    JobRecord__Condition condition;
    struct watch *watch; /* while it is open */
    GList link;          /* among the watch's dependants */
};

struct dependency {
    bool any_will_do;
    size_t count;
    struct term *terms;
};

static const struct kind *scan_kind(const char **at)
{
    size_t length = strcspn(*at, ":,?");
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (strlen(kind->name) == length && g_ascii_strncasecmp(*at, kind->name, length) == 0) {
            *at += length;
            return kind;
        }
    }
    return NULL;
}

static bool scan_number(const char **at, uint32_t *number)
{
    uint64_t scanned;
    if (!number_scan(at, &scanned) || scanned >= UINT32_MAX)
        return false;
    *number = scanned;
    return true;
}

static bool skip(const char **at, const char *text)
{
    bool found = g_str_has_prefix(*at, text);
    *at += found ? strlen(text) : 0;
    return found;
}

static bool add_term(GArray *terms, struct term term)
{
    g_array_append_val(terms, term);
    return terms->len <= MAX_DEPENDENCIES;
}

/* ID, ID_TASK or ID_*, then perhaps +MINUTES. */
static bool scan_term(const char **at, const struct kind *kind, GArray *terms)
{
    struct term term = {.kind = kind, .target = WATCH__INIT};
    if (!scan_number(at, &term.target.job))
        return false;
    if (!skip(at, "_*") && skip(at, "_") && !(term.target.has_task = scan_number(at, &term.target.task)))
        return false;
    if (kind->needs_only_start && skip(at, "+") && !scan_number(at, &term.delay_minutes))
        return false;
    return add_term(terms, term);
}

/* KIND:TERM[:TERM...], or a bare id for afterany. */
static bool scan_clause(const char **at, GArray *terms)
{
    if (g_ascii_isdigit(**at))
        return scan_term(at, &kinds[1], terms);
    const struct kind *kind = scan_kind(at);
    if (kind && kind->by_name)
        return add_term(terms, (struct term){.kind = kind});
    if (!kind || **at != ':')
        return false;
    while (skip(at, ":"))
        if (!scan_term(at, kind, terms))
            return false;
    return true;
}

static bool scan(const char *text, GArray *terms, bool *any_will_do, GError **err)
{
    *any_will_do = strchr(text, '?') != NULL;
    const char *at = text;
    bool sound;
    do
        sound = scan_clause(&at, terms);
    while (sound && skip(&at, *any_will_do ? "?" : ","));
    if (terms->len > MAX_DEPENDENCIES)
        return error_set(err, ERR__INVALID_DEPENDENCY, "a job may depend on at most %d others", MAX_DEPENDENCIES);
    for (size_t i = 0; i < terms->len && terms->len > MAX_TERMS_WITH_AFTERCORR; i++)
        if (g_array_index(terms, struct term, i).kind->per_task)
            return error_set(err, ERR__INVALID_DEPENDENCY, "with aftercorr, a job may depend on at most %d others",
                             MAX_TERMS_WITH_AFTERCORR);
    if (!sound || *at)
        return error_set(err, ERR__INVALID_DEPENDENCY, "cannot read the dependency \"%.200s\" at \"%.40s\"", text, at);
    return true;
}

static void close_term(struct term *term)
{
    if (term->watch)
        g_queue_unlink(&term->watch->dependants, &term->link);
    term->watch = NULL;
}

static void start_watches(struct core *core, struct dependency *dependency, struct job *job)
{
    for (struct term *term = dependency->terms; term < dependency->terms + dependency->count; term++) {
        term->watch = NULL;
        if (term->condition != OPEN || term->kind->by_name)
            continue;
        Watch target = term->target;
        if (term->kind->per_task && job->status.has_array_task)
            PB_SET(&target, task, job->status.array_task);
        term->watch = watch_get(core, &target);
        term->link = (GList){.data = job};
        g_queue_push_tail_link(&term->watch->dependants, &term->link);
    }
}

static struct dependency *parse_unwatched(const char *text, GError **err)
{
    g_autoptr(GArray) terms = g_array_new(false, false, sizeof(struct term));
    struct dependency parsed = {0};
    if (!scan(text, terms, &parsed.any_will_do, err))
        return NULL;
    parsed.terms = g_array_steal(terms, &parsed.count);
    return g_memdup2(&parsed, sizeof parsed);
}

/* Starts the watches for job's terms. The job need not have an id yet. */
static struct dependency *dependency_parse(struct core *core, const char *text, struct job *job, GError **err)
{
    struct dependency *dependency = parse_unwatched(text, err);
    if (dependency)
        start_watches(core, dependency, job);
    return dependency;
}

struct dependency *dependency_copy(struct core *core, const struct dependency *original, struct job *job)
{
    if (!original)
        return NULL;
    struct dependency *dependency = g_memdup2(original, sizeof *original);
    dependency->terms = g_memdup2(original->terms, original->count * sizeof *original->terms);
    start_watches(core, dependency, job);
    return dependency;
}

void dependency_free(struct dependency *dependency)
{
    if (!dependency)
        return;
    for (size_t i = 0; i < dependency->count; i++)
        close_term(&dependency->terms[i]);
    g_free(dependency->terms);
    g_free(dependency);
}

/* A watch that another cluster has yet to answer, or NULL. */
static const struct watch *dependency_unanswered(struct core *core, const struct dependency *dependency)
{
    for (size_t i = 0; i < dependency->count; i++)
        if (dependency->terms[i].watch && !watch_outcome(core, dependency->terms[i].watch))
            return dependency->terms[i].watch;
    return NULL;
}

/* Adds the jobs here that the open terms wait for. */
static void add_parents(const struct core *core, const struct dependency *dependency, GQueue *jobs)
{
    for (size_t i = 0; dependency && i < dependency->count; i++) {
        const struct watch *watch = dependency->terms[i].watch;
        if (!watch || watch->origin)
            continue;
        const struct array *array = array_find(core, watch->target.job);
        if (array && !watch->target.has_task) {
            g_autoptr(GPtrArray) tasks = array_jobs(array);
            EACH_ITEM (struct job, task, tasks)
                g_queue_push_tail(jobs, task);
        } else {
            g_queue_push_tail(jobs,
                              array ? array_task_job(array, watch->target.task) : jobs_find(core, watch->target.job));
        }
    }
}

static bool leads_to(const struct core *core, const struct dependency *dependency, const struct job *goal)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GQueue) jobs = g_queue_new();
    add_parents(core, dependency, jobs);
    while (!g_queue_is_empty(jobs)) {
        struct job *job = g_queue_pop_head(jobs);
        if (job == goal)
            return true;
        if (job && g_hash_table_add(seen, job))
            add_parents(core, job->dependency, jobs);
    }
    return false;
}

/* A dependency tells how its parent has fared. So to someone who may not see that job, it never existed. */
static bool is_unknown_to(const struct core *core, const Caller *person, const Outcome *outcome)
{
    return outcome->unknown || !policy_reveals(core, person, outcome->is_private ? PRIVATE_JOBS : 0, PRIVATE_JOBS,
                                               outcome->user, outcome->account);
}

static const char *login_of(const Caller *person)
{
    return person->login ? person->login : person->user;
}

static bool refuse_unknown(const Caller *person, const Watch *target, bool is_private, GError **err)
{
    g_autofree char *name =
        target->has_task ? g_strdup_printf("%u_%u", target->job, target->task) : g_strdup_printf("%u", target->job);
    return is_private
               ? error_set(err, ERR__INVALID_DEPENDENCY, "there is no job %s that %s may see", name, login_of(person))
               : error_set(err, ERR__INVALID_DEPENDENCY, "there never was a job %s", name);
}

static bool check_parents_known(struct core *core, const struct dependency *dependency, const Caller *person,
                                GError **err)
{
    for (const struct term *term = dependency->terms; term < dependency->terms + dependency->count; term++) {
        const Outcome *outcome = term->watch ? watch_outcome(core, term->watch) : NULL;
        if (!outcome || !is_unknown_to(core, person, outcome))
            continue;
        if (outcome->unknown)
            watch_doubt(term->watch);
        return refuse_unknown(person, &term->watch->target, outcome->is_private, err);
    }
    return true;
}

/* Refuses a job that the asker or the owner cannot know of, and one that in turn waits for this job. */
static bool dependency_check(struct core *core, const struct dependency *dependency, const Caller *asker,
                             const struct job *job, GError **err)
{
    if (!check_parents_known(core, dependency, asker, err) || !check_parents_known(core, dependency, job->owner, err))
        return false;
    /* Nothing can wait for a job that has no id yet. */
    if (job_id(job) && leads_to(core, dependency, job))
        return error_set(err, ERR__CIRCULAR_DEPENDENCY, "job %u would wait for itself", job_id(job));
    return true;
}

bool dependency_is_per_task(const struct dependency *dependency)
{
    for (size_t i = 0; dependency && i < dependency->count; i++)
        if (dependency->terms[i].kind->per_task)
            return true;
    return false;
}

bool dependency_is_singleton(const struct dependency *dependency)
{
    for (size_t i = 0; dependency && i < dependency->count; i++)
        if (dependency->terms[i].kind->by_name)
            return true;
    return false;
}

static JobRecord__Condition judge(struct core *core, const struct job *job, const struct term *term, int64_t *wake)
{
    if (term->kind->by_name)
        return singleton_has_turn(core, job) ? MET : OPEN;
    const Outcome *outcome = watch_outcome(core, term->watch);
    if (!outcome)
        return OPEN;
    /* Another cluster may have answered only after the job was accepted. */
    if (term->watch->origin ? is_unknown_to(core, job->owner, outcome) : outcome->unknown)
        return BROKEN;
    if (!term->kind->needs_only_start)
        return !outcome->ended ? OPEN : outcome->succeeded ? term->kind->on_success : term->kind->on_failure;
    if (!outcome->started_at)
        return OPEN;
    int64_t due = outcome->started_at + (int64_t)term->delay_minutes * 60;
    if (term->delay_minutes == 0 || due <= core->now)
        return MET;
    *wake = MIN(*wake, due);
    return OPEN;
}

JobRecord__Condition dependency_review(struct core *core, struct job *job, int64_t *wake)
{
    struct dependency *dependency = job->dependency;
    if (!dependency)
        return MET;
    size_t counts[BROKEN + 1] = {0};
    for (struct term *term = dependency->terms; term < dependency->terms + dependency->count; term++) {
        /* The remainder's tasks each have a parent of their own, which is judged when they have left it. */
        bool deferred = term->kind->per_task && array_is_remainder(job);
        if (term->condition == OPEN && !deferred && (term->condition = judge(core, job, term, wake)) != OPEN) {
            close_term(term);
            job_touched(core, job);
        }
        counts[term->condition]++;
    }
    if (dependency->any_will_do ? counts[MET] > 0 : counts[MET] == dependency->count) {
        g_clear_pointer(&job->dependency, dependency_free);
        return MET;
    }
    return (dependency->any_will_do ? counts[OPEN] == 0 : counts[BROKEN] > 0) ? BROKEN : OPEN;
}

const char *dependency_describe(const struct dependency *dependency, arena *pool)
{
    GString *text = g_string_new(NULL);
    for (const struct term *term = dependency->terms; term < dependency->terms + dependency->count; term++) {
        if (term->condition == MET)
            continue;
        if (text->len)
            g_string_append_c(text, dependency->any_will_do ? '?' : ',');
        g_string_append(text, term->kind->name);
        if (!term->kind->by_name)
            g_string_append_printf(text, ":%u", term->target.job);
        if (term->target.has_task)
            g_string_append_printf(text, "_%u", term->target.task);
        else if (term->watch && (term->watch->outcome.is_array || term->kind->per_task))
            g_string_append(text, "_*");
        if (term->delay_minutes)
            g_string_append_printf(text, "+%u", term->delay_minutes);
        g_string_append(text, term->condition == OPEN ? "(unfulfilled)" : "(failed)");
    }
    return arena_adopt(pool, g_string_free(text, false));
}

void dependency_save(const struct dependency *dependency, JobRecord *record, arena *pool)
{
    for (size_t i = 0; dependency && i < dependency->count; i++)
        PB_ADD(pool, record, conditions, dependency->terms[i].condition);
}

bool dependency_restore(struct core *core, struct job *job, const JobRecord *record, GError **err)
{
    if (record->n_conditions == 0)
        return true;
    const char *text = job_spec(job)->dependency;
    job->dependency = parse_unwatched(text ? text : "", err);
    if (!job->dependency)
        return false;
    for (size_t i = 0; i < MIN(record->n_conditions, job->dependency->count); i++)
        job->dependency->terms[i].condition = MIN(record->conditions[i], BROKEN);
    start_watches(core, job->dependency, job);
    return true;
}

/* A late answer is judged only by what the job's owner may see. */
static bool may_go_unanswered(const struct core *core, const Caller *asker, const struct job *job)
{
    return job_belongs_to(job, asker) || policy_reveals(core, asker, PRIVATE_JOBS, PRIVATE_JOBS, NULL, NULL);
}

bool dependency_resolve(struct core *core, struct request *request, const char *text, struct job *job,
                        struct dependency **dependency, GError **err)
{
    if (!text || !*text)
        return true;
    *dependency = dependency_parse(core, text, job, err);
    if (!*dependency)
        return false;
    const struct watch *unanswered = dependency_unanswered(core, *dependency);
    if (unanswered && !request->expired)
        return request_hold(core, request, unanswered, PATIENCE_MS);
    if (unanswered && !may_go_unanswered(core, request->caller, job))
        return error_set(err, ERR__INVALID_DEPENDENCY,
                         "cluster \"%s\" has not said whether %s may see job %u: try again", unanswered->origin,
                         login_of(request->caller), unanswered->target.job);
    return dependency_check(core, *dependency, request->caller, job, err);
}
