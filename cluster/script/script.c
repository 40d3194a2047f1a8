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
struct open_chore {
    uint64_t number;
    uint64_t serial;
    Chore__Kind kind;
};

struct chores {
    GHashTable *open; /* by number */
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
    [CHORE__KIND__PROLOG] = {"PrologSlurmctld", prolog_program, "prolog_slurmctld"},
    [CHORE__KIND__EPILOG] = {"EpilogSlurmctld", epilog_program, "epilog_slurmctld"},
    [CHORE__KIND__MAIL] = {"MailProg", mail_program, NULL, MAIL_SECONDS},
    [CHORE__KIND__COMPLETION] = {"JobCompLoc", completion_program, NULL, HOOK_SECONDS, .takes_turns = true},
    [CHORE__KIND__SITE_TRIGGER] = {"the program", .seconds = HOOK_SECONDS},
    [CHORE__KIND__USER_TRIGGER] = {"the program", .seconds = HOOK_SECONDS},
};

const char *chore_kind_name(Chore__Kind kind)
{
    return kinds[kind].name;
}

unsigned chore_kind_width(Chore__Kind kind)
{
    return kinds[kind].takes_turns ? 1 : USUAL_WIDTH;
}

bool chore_is_wanted(const struct core *core, Chore__Kind kind)
{
    return core->runs_chores && kinds[kind].program(core->conf);
}

/* The chore must be in the batch's pool. */
static void hand_over(struct core *core, Chore *chore)
{
    struct open_chore *open = g_new(struct open_chore, 1);
    *open = (struct open_chore){chore->number, chore->serial, chore->kind};
    g_hash_table_replace(core->chores->open, &open->number, open);
    g_ptr_array_add(core->batch->chores, chore);
}

static bool chores_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                           GError **err)
{
    Chore *chore = pb_unpack(core->batch->pool, &chore__descriptor, value, err);
    if (!chore)
        return false;
    if (chore->kind >= G_N_ELEMENTS(kinds))
        return error_set(err, ERR__STORAGE, "chore of unknown kind %d", chore->kind);
    hand_over(core, chore);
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

variables *chore_job_variables(const struct core *core, const struct job *job)
{
    g_autoptr(arena) pool = arena_new();
    variables *environment = variables_new();
    JobView **views = ARENA_NEW(pool, JobView *, job->component_count);
    for (size_t i = 0; i < job->component_count; i++)
        views[i] = job_view(core, job, i, VIEW_SHARES, pool);
    environment_add_job(environment, views, job->component_count);
    environment_add_script_details(environment, views[0]);
    if (job_is_ending(job))
        add_outcome(environment, views[0]);
    return environment;
}

Chore *chore_new(struct core *core, Chore__Kind kind, uint32_t lane)
{
    Chore *chore = PB_NEW(core->batch->pool, chore);
    chore->number = core->record.next_serial++;
    core->record_changed = true;
    chore->kind = kind;
    chore->job = lane;
    chore->seconds = kinds[kind].seconds ? kinds[kind].seconds : core->conf->launch.script_timeout;
    return chore;
}

void chore_submit(struct core *core, Chore *chore, variables *environment)
{
    arena *pool = core->batch->pool;
    variables_set(environment, "SLURM_CONF", core->conf->path);
    variables_set(environment, "SLURM_SCRIPT_CONTEXT", kinds[chore->kind].context);
    g_autofree char **assignments = variables_list(environment);
    for (char **assignment = assignments; *assignment; assignment++)
        PB_ADD(pool, chore, environment, arena_strdup(pool, *assignment));
    batch_put(core->batch, RECORD_CHORE, batch_number_key(core->batch, chore->number), chore);
    hand_over(core, chore);
}

void chore_add(struct core *core, Chore__Kind kind, const struct job *job, const char *const *arguments,
               variables *environment)
{
    arena *pool = core->batch->pool;
    Chore *chore = chore_new(core, kind, job->array && kind == CHORE__KIND__MAIL ? job->array->id : job_id(job));
    chore->serial = job->status.serial;
    PB_ADD(pool, chore, arguments, arena_strdup(pool, kinds[kind].program(core->conf)));
    for (; arguments && *arguments; arguments++)
        PB_ADD(pool, chore, arguments, arena_strdup(pool, *arguments));
    chore_submit(core, chore, environment);
}

struct job *chore_finish(struct core *core, uint64_t number, Chore__Kind *kind)
{
    g_autofree struct open_chore *open = NULL;
    if (!g_hash_table_steal_extended(core->chores->open, &number, NULL, (void **)&open))
        return NULL;
    batch_delete(core->batch, RECORD_CHORE, batch_number_key(core->batch, number));
    *kind = open->kind;
    return g_tree_lookup(core->jobs->by_serial, &open->serial);
}

static void init(struct core *core)
{
    struct chores *chores = core->chores = g_new0(struct chores, 1);
    chores->open = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

static void free_state(struct core *core)
{
    struct chores *chores = core->chores;
    g_hash_table_unref(chores->open);
    g_free(chores);
}

static const struct record_row records[] = {
    {RECORD_CHORE, chores_restore},
    {0},
};

const struct part script_part = {
    .init = init,
    .free = free_state,
    .records = records,
};
