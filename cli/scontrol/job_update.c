/* "update job": most keys are an sbatch option under another name, and are read by that option's own parser. */
#include "cli/scontrol/actions.h"

#include "cli/option/keyword.h"
#include "cli/scontrol/dependency_cycle.h"
#include "cli/submit/job_options.h"
#include "common/client/users.h"
#include "common/job/ref.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

struct edit {
    JobUpdate update;
    arena *pool;
    const char *option; /* of the key in hand */
    char change;        /* likewise: '+' for "+=" */
};

typedef bool key_setter(struct edit *edit, const char *value, GError **err);

static bool set_option(struct edit *edit, const char *value, GError **err)
{
    return job_option_set(edit->update.changes, edit->option, value, edit->pool, err);
}

static bool set_ids(struct edit *edit, const char *value, GError **err)
{
    return job_ref_parse_list(value, edit->update.filter, edit->pool, err);
}

static bool set_user(struct edit *edit, const char *value, GError **err)
{
    JobFilter *filter = edit->update.filter;

    filter->users = users_parse(value, &filter->n_users, edit->pool);
    return filter->n_users == 1 || error_set(err, ERR__BAD_INPUT, "\"%s\" is not one user", value);
}

/* "+5", "-5" and "+=5" move the limit. */
static bool set_time_limit(struct edit *edit, const char *value, GError **err)
{
    const bool has_sign = *value == '+' || *value == '-';
    const int sign = has_sign ? *value : edit->change;
    uint32_t minutes = 0;

    if (!sign)
        return set_option(edit, value, err);
    if (!duration_parse_minutes(value + has_sign, &minutes, err))
        return false;
    if (minutes > INT32_MAX)
        return error_set(err, ERR__BAD_INPUT, "a limit cannot be moved by \"%s\"", value);
    PB_SET(&edit->update, add_minutes, sign == '-' ? -(int32_t)minutes : (int32_t)minutes);
    return true;
}

static bool set_throttle(struct edit *edit, const char *value, GError **err)
{
    edit->update.has_array_throttle = true;
    return number_parse_u32(value, 0, INT32_MAX, &edit->update.array_throttle, err);
}

static bool set_cpu_count(struct edit *edit, const char *value, GError **err)
{
    edit->update.has_cpu_count = true;
    return number_parse_u32(value, 1, INT32_MAX, &edit->update.cpu_count, err);
}

static bool set_admin_comment(struct edit *edit, const char *value, GError **err G_GNUC_UNUSED)
{
    edit->update.changes->admin_comment = value;
    return true;
}

static bool set_site_factor(struct edit *edit, const char *value, GError **err)
{
    int64_t factor = 0;

    if (!number_parse_i64(value, -INT32_MAX, INT32_MAX, &factor, err))
        return false;
    PB_SET(edit->update.changes, site_factor, (int32_t)factor);
    return true;
}

static bool set_requeue(struct edit *edit, const char *value, GError **err)
{
    uint32_t requeue = 0;

    if (!number_parse_u32(value, 0, 1, &requeue, err))
        return false;
    PB_SET(edit->update.changes, requeue, requeue);
    return true;
}

static bool set_sharing(struct edit *edit, const char *value, GError **err)
{
    const bool shares = list_contains_any_case("yes,y,1", value);

    if (!shares && !list_contains_any_case("no,n,0", value))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is neither yes nor no", value);
    PB_SET(edit->update.changes, sharing, shares ? SHARING__OVERSUBSCRIBE : SHARING__EXCLUSIVE);
    return true;
}

static const struct key {
    const char *names;
    const char *option;
    key_setter *set; /* NULL: the option's */
} keys[] = {
    {"Job*Id", .set = set_ids},
    {"User*Id", .set = set_user},
    {"Ac*count", "account"},
    {"Adm*inComment", .set = set_admin_comment},
    {"Arr*ayTaskThrottle", .set = set_throttle},
    {"ClusterF*eatures", "cluster-constraint"},
    {"Clusters", "clusters"},
    {"Com*ment", "comment"},
    {"CPUsPerT*ask", "cpus-per-task"},
    {"Dea*dline", "deadline"},
    {"Dep*endency", "dependency"},
    {"Exc*NodeList", "exclude"},
    {"F*eatures", "constraint"},
    {"Gr*es", "gres"},
    {"JobNa*me|na*me", "job-name"},
    {"L*icenses", "licenses"},
    {"MailT*ype", "mail-type"},
    {"MailU*ser", "mail-user"},
    {"MinC*PUsNode", "mincpus"},
    {"MinMemoryC*PU", "mem-per-cpu"},
    {"MinMemoryN*ode", "mem"},
    {"MinT*mpDiskNode", "tmp"},
    {"Ni*ce", "nice"},
    {"NumC*PUs", .set = set_cpu_count},
    {"NumN*odes|reqnodes", "nodes"},
    {"NumT*asks|reqp*rocs", "ntasks"},
    {"Ov*erSubscribe|sh*ared", .set = set_sharing},
    {"Pa*rtition", "partition"},
    {"Pr*iority", "priority"},
    {"Q*OS", "qos"},
    {"ReqNodeL*ist", "nodelist"},
    {"Requ*eue", .set = set_requeue},
    {"Res*ervationName", "reservation"},
    {"Si*teFactor", .set = set_site_factor},
    {"Sta*rtTime|el*igibletime", "begin"},
    {"StdE*rr", "error"},
    {"StdI*n", "input"},
    {"StdO*ut", "output"},
    {"Ta*sksPerNode", "ntasks-per-node"},
    {"Th*readsPerCore|reqt*hreads", "threads-per-core"},
    {"Time*Limit", "time", set_time_limit},
    {"TimeM*in", "time-min"},
    {"WC*Key", "wckey"},
    {"Wo*rkDir", "chdir"},
};

const char *scontrol_job_keys(const char *suffix, arena *pool)
{
    return KEYWORD_LIST(keys, suffix, pool);
}

static bool apply(struct edit *edit, const char *word, GError **err)
{
    const struct keyword_pair pair = keyword_split(word, edit->pool);
    const struct key *key = KEYWORD_FIND(pair.key, keys);

    if (!key || (pair.change && key->set != set_time_limit)) {
        error_set(err, ERR__UNSUPPORTED, "Update of this parameter is not supported: %s", word);
        return !key && suggest(err, pair.key, scontrol_job_keys("", edit->pool));
    }
    if (!pair.value)
        return error_set(err, ERR__BAD_INPUT, "Invalid input: \"%s\" needs \"=\" and a value", word);
    edit->option = key->option;
    edit->change = pair.change;
    return (key->set ? key->set : set_option)(edit, pair.value, err) || error_prefix(err, "Invalid %s value", pair.key);
}

bool scontrol_update_job(struct session *session, char **words, GError **err)
{
    struct edit edit = {JOB_UPDATE__INIT, session->pool};
    JobFilter *filter = edit.update.filter = PB_NEW(edit.pool, job_filter);
    JobSpec *changes = edit.update.changes = PB_NEW(edit.pool, job_spec);

    for (; *words; words++) {
        if (!apply(&edit, *words, err))
            return false;
    }

    /* Without an id, the name says which jobs are meant. */
    if (!filter->n_jobs && changes->name)
        PB_ADD(edit.pool, filter, names, g_steal_pointer(&changes->name));
    if (!job_spec__get_packed_size(changes) && !edit.update.has_add_minutes && !edit.update.has_array_throttle &&
        !edit.update.has_cpu_count)
        return error_set(err, ERR__BAD_INPUT, "No changes specified");
    if (changes->work_dir && !g_path_is_absolute(changes->work_dir))
        changes->work_dir = arena_adopt(edit.pool, g_canonicalize_filename(changes->work_dir, NULL));
    return dependency_cycle_check(session, filter, changes->dependency, err) &&
           scontrol_change_jobs(session, VERB__JOB_UPDATE, &edit.update, filter, err);
}
