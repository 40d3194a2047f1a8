#include "cluster/script/script.h"

#include "cluster/base/part.h"
#include "cluster/job/array.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "common/conf/conf.h"
#include "common/job/environment.h"

enum {
    USUAL_WIDTH = 64,
    MAIL_SECONDS = 120,
    HOOK_SECONDS = 300,
    EXIT_CODE_SHIFT = 8, /* as in a status from wait */
};

/* What the core needs to remember of one that is with the shell. */
struct open_script_call {
    uint64_t number;
    uint64_t serial;
    ScriptCall__Kind kind;
    bool has_user;
    uint32_t uid;
};

struct script_calls {
    GHashTable *open;   /* by number */
    GHashTable *counts; /* of those that are open, by uid */
};

static const char *prolog_program(const struct conf *conf)
{
    return conf->controller_prolog;
}

/* Emulated nodes mean a private system, which must reach no real mailbox unless it is told to. */
static const char *mail_program(const struct conf *conf)
{
    return conf->mail_program || conf->emulate_nodes ? conf->mail_program : "/usr/bin/mail";
}

static const char *completion_program(const struct conf *conf)
{
    return conf->scripts.completion_type == COMPLETION_SCRIPT ? conf->scripts.completion_script : NULL;
}

static const char *epilog_program(const struct conf *conf)
{
    return conf->controller_epilog;
}

static const struct {
    const char *name;
    const char *(*program)(const struct conf *conf); /* NULL if there is none */
    const char *context;                             /* SLURM_SCRIPT_CONTEXT */
    uint32_t seconds;                                /* 0 is PrologEpilogTimeout */

    bool takes_turns;
} kinds[] = {
    [SCRIPT_CALL__KIND__PROLOG] = {"PrologSlurmctld", prolog_program, "prolog_slurmctld"},
    [SCRIPT_CALL__KIND__EPILOG] = {"EpilogSlurmctld", epilog_program, "epilog_slurmctld"},
    [SCRIPT_CALL__KIND__MAIL] = {"MailProg", mail_program, NULL, MAIL_SECONDS},
    [SCRIPT_CALL__KIND__COMPLETION] = {"JobCompLoc", completion_program, NULL, HOOK_SECONDS, .takes_turns = true},
    [SCRIPT_CALL__KIND__SITE_TRIGGER] = {"the program", .seconds = HOOK_SECONDS},
    [SCRIPT_CALL__KIND__USER_TRIGGER] = {"the program", .seconds = HOOK_SECONDS},
};

const char *script_kind_name(ScriptCall__Kind kind)
{
    return kinds[kind].name;
}

unsigned script_kind_width(ScriptCall__Kind kind)
{
    return kinds[kind].takes_turns ? 1 : USUAL_WIDTH;
}

bool script_is_configured(const struct core *core, ScriptCall__Kind kind)
{
    return core->runs_scripts && kinds[kind].program(core->conf);
}

unsigned script_calls_of_user(const struct core *core, uint32_t uid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(core->script_calls->counts, GUINT_TO_POINTER(uid)));
}

static void count_call(struct core *core, const struct open_script_call *open, int sign)
{
    if (open->has_user)
        g_hash_table_insert(core->script_calls->counts, GUINT_TO_POINTER(open->uid),
                            GUINT_TO_POINTER(script_calls_of_user(core, open->uid) + sign));
}

/* The script call must be in the batch's pool. */
static void hand_over(struct core *core, ScriptCall *script_call)
{
    struct open_script_call *open = g_new(struct open_script_call, 1);
    *open = (struct open_script_call){script_call->number, script_call->serial, script_call->kind, script_call->has_uid,
                                      script_call->uid};
    count_call(core, open, 1);
    g_hash_table_replace(core->script_calls->open, &open->number, open);
    g_ptr_array_add(core->batch->script_calls, script_call);
}

static bool script_calls_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                                 GError **err)
{
    ScriptCall *script_call = pb_unpack(core->batch->pool, &script_call__descriptor, value, err);
    if (!script_call)
        return false;
    if (script_call->kind >= G_N_ELEMENTS(kinds))
        return error_set(err, ERR__STORAGE, "chore of unknown kind %d", script_call->kind);
    hand_over(core, script_call);
    return true;
}

static void add_outcome(variables *environment, const JobView *view)
{
    g_autofree char *both = g_strdup_printf("%u:%u", view->exit_code, view->exit_signal);
    variables_set(environment, "SLURM_JOB_EXIT_CODE2", both);
    variables_set_number(environment, "SLURM_JOB_EXIT_CODE", view->exit_code << EXIT_CODE_SHIFT | view->exit_signal);
    variables_set_number(environment, "SLURM_JOB_DERIVED_EC",
                         view->derived_exit_code << EXIT_CODE_SHIFT | view->derived_exit_signal);
}

variables *script_job_variables(const struct core *core, const struct job *job)
{
    g_autoptr(arena) pool = arena_new();
    variables *environment = variables_new();
    JobView **views = ARENA_NEW(pool, JobView *, job->component_count);
    for (size_t i = 0; i < job->component_count; i++)
        views[i] = job_view(core, job, i, VIEW_SHARES | VIEW_LOGIN, pool);
    environment_add_job(environment, views, job->component_count);
    environment_add_script_details(environment, views[0]);
    if (job_is_ending(job))
        add_outcome(environment, views[0]);
    return environment;
}

ScriptCall *script_call_new(struct core *core, ScriptCall__Kind kind, uint32_t sequence)
{
    ScriptCall *script_call = PB_NEW(core->batch->pool, script_call);
    script_call->number = core->record.next_serial++;
    core->record_changed = true;
    script_call->kind = kind;
    script_call->job = sequence;
    script_call->seconds = kinds[kind].seconds ? kinds[kind].seconds : core->conf->launch.script_timeout;
    return script_call;
}

void script_call_submit(struct core *core, ScriptCall *script_call, variables *environment)
{
    arena *pool = core->batch->pool;
    variables_set(environment, "SLURM_CONF", core->conf->path);
    variables_set(environment, "SLURM_SCRIPT_CONTEXT", kinds[script_call->kind].context);
    g_autofree char **assignments = variables_list(environment);
    for (char **assignment = assignments; *assignment; assignment++)
        PB_ADD(pool, script_call, environment, arena_strdup(pool, *assignment));
    batch_put(core->batch, RECORD_SCRIPT_CALL, batch_number_key(core->batch, script_call->number), script_call);
    hand_over(core, script_call);
}

void script_call_add(struct core *core, ScriptCall__Kind kind, const struct job *job, const char *const *arguments,
                     variables *environment)
{
    arena *pool = core->batch->pool;
    ScriptCall *script_call =
        script_call_new(core, kind, job->array && kind == SCRIPT_CALL__KIND__MAIL ? job->array->id : job_id(job));
    script_call->serial = job->status.serial;
    PB_ADD(pool, script_call, arguments, arena_strdup(pool, kinds[kind].program(core->conf)));
    for (; arguments && *arguments; arguments++)
        PB_ADD(pool, script_call, arguments, arena_strdup(pool, *arguments));
    script_call_submit(core, script_call, environment);
}

struct job *script_call_finish(struct core *core, uint64_t number, ScriptCall__Kind *kind)
{
    g_autofree struct open_script_call *open = NULL;
    if (!g_hash_table_steal_extended(core->script_calls->open, &number, NULL, (void **)&open))
        return NULL;
    batch_delete(core->batch, RECORD_SCRIPT_CALL, batch_number_key(core->batch, number));
    count_call(core, open, -1);
    *kind = open->kind;
    return g_tree_lookup(core->jobs->by_serial, &open->serial);
}

static void init(struct core *core)
{
    struct script_calls *script_calls = core->script_calls = g_new0(struct script_calls, 1);
    script_calls->open = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    script_calls->counts = g_hash_table_new(NULL, NULL);
}

static void free_state(struct core *core)
{
    struct script_calls *script_calls = core->script_calls;
    g_hash_table_unref(script_calls->open);
    g_hash_table_unref(script_calls->counts);
    g_free(script_calls);
}

static const struct record_row records[] = {
    {RECORD_SCRIPT_CALL, script_calls_restore},
    {0},
};

const struct part script_part = {
    .init = init,
    .free = free_state,
    .records = records,
};
