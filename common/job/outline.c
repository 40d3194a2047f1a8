#include "common/job/outline.h"

#include "common/text/hostlist.h"

/* A job of so few nodes is sent whole. */
#define FEW_NODES 2

struct outliner {
    Launch launch;
    GPtrArray *shares; /* for each outline, a table from a node's name to its share */
    arena *pool;
};

/* Whether the share's ranks are those of the first, moved on by that much. */
static bool follows(const NodeShare *first, const NodeShare *share, uint32_t shift)
{
    if (share->cpus != first->cpus || share->memory != first->memory || share->tasks != first->tasks ||
        share->n_ranks != first->n_ranks)
        return false;
    for (size_t i = 0; i < share->n_ranks; i++)
        if (share->ranks[i] != first->ranks[i] + shift)
            return false;
    return true;
}

/* The longest run at the start of some shares. */
static ShareRun *fold_run(NodeShare *const *shares, size_t count, size_t *length, arena *pool)
{
    ShareRun *run = PB_NEW(pool, share_run);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    run->first = shares[0];
    if (count > 1 && shares[0]->n_ranks && shares[1]->n_ranks)
        run->rank_shift = shares[1]->ranks[0] - shares[0]->ranks[0];
    for (*length = 1; *length < count && follows(run->first, shares[*length], *length * run->rank_shift); ++*length)
        g_ptr_array_add(names, (void *)shares[*length]->node);
    run->others = names->len ? arena_adopt(pool, hostlist_fold(names)) : NULL;
    return run;
}

static void add_outline(outliner *source, NodeShare *const *shares, size_t count)
{
    Outline *outline = PB_NEW(source->pool, outline);
    for (size_t done = 0, length = 0; done < count; done += length)
        PB_ADD(source->pool, outline, runs, fold_run(shares + done, count - done, &length, source->pool));
    PB_ADD(source->pool, &source->launch, outlines, outline);

    GHashTable *by_node = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(by_node, (void *)shares[i]->node, shares[i]);
    g_ptr_array_add(source->shares, by_node);
}

static void fold(outliner *source, const Launch *whole)
{
    Launch *launch = &source->launch;
    source->shares = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    launch->components = ARENA_NEW(source->pool, JobView *, whole->n_components);
    launch->steps = ARENA_NEW(source->pool, StepView *, whole->n_steps);
    for (size_t i = 0; i < whole->n_components; i++) {
        JobView *job = launch->components[i] = arena_copy(source->pool, whole->components[i], sizeof *job);
        add_outline(source, job->shares, job->n_shares);
        job->n_shares = 0;
    }
    for (size_t i = 0; i < whole->n_steps; i++) {
        StepView *step = launch->steps[i] = arena_copy(source->pool, whole->steps[i], sizeof *step);
        add_outline(source, step->shares, step->n_shares);
        step->n_shares = 0;
    }
}

outliner *outliner_new(const Launch *whole, arena *pool)
{
    outliner *source = g_new(outliner, 1);
    *source = (outliner){.launch = *whole, .pool = pool};
    size_t nodes = 0;
    for (size_t i = 0; i < whole->n_components; i++)
        nodes += whole->components[i]->n_shares;
    if (nodes > FEW_NODES)
        fold(source, whole);
    return source;
}

void outliner_free(outliner *source)
{
    g_clear_pointer(&source->shares, g_ptr_array_unref);
    g_free(source);
}

Launch outliner_launch(const outliner *source, const char *node)
{
    Launch launch = source->launch;
    launch.outlines = ARENA_NEW(source->pool, Outline *, launch.n_outlines);
    for (size_t i = 0; i < launch.n_outlines; i++) {
        launch.outlines[i] = arena_copy(source->pool, source->launch.outlines[i], sizeof(Outline));
        launch.outlines[i]->own = g_hash_table_lookup(source->shares->pdata[i], node);
    }
    return launch;
}

static NodeShare *follower(const ShareRun *run, const char *node, uint32_t place, arena *pool)
{
    NodeShare *share = arena_copy(pool, run->first, sizeof *share);
    share->node = arena_strdup(pool, node);
    share->n_cpu_ids = share->n_gres = 0;
    share->ranks = ARENA_NEW(pool, uint32_t, share->n_ranks);
    for (size_t i = 0; i < share->n_ranks; i++)
        share->ranks[i] = run->first->ranks[i] + place * run->rank_shift;
    return share;
}

static bool unfold(const Outline *outline, NodeShare ***shares, size_t *count, arena *pool, GError **err)
{
    JobView list = JOB_VIEW__INIT;
    for (size_t i = 0; i < outline->n_runs; i++) {
        const ShareRun *run = outline->runs[i];
        g_autoptr(GPtrArray) others = run->others ? hostlist_expand(run->others, err) : g_ptr_array_new();
        if (!others)
            return false;
        PB_ADD(pool, &list, shares, run->first);
        for (uint32_t j = 0; j < others->len; j++)
            PB_ADD(pool, &list, shares, follower(run, others->pdata[j], j + 1, pool));
    }
    for (size_t i = 0; outline->own && i < list.n_shares; i++)
        if (g_str_equal(list.shares[i]->node, outline->own->node))
            list.shares[i] = outline->own;
    *shares = list.shares;
    *count = list.n_shares;
    return true;
}

bool outline_unfold(Launch *launch, arena *pool, GError **err)
{
    if (launch->n_outlines == 0)
        return true;
    if (launch->n_outlines != launch->n_components + launch->n_steps)
        return error_set(err, ERR__BAD_INPUT, "a launch has %zu outlines, which is not one for each of its views",
                         launch->n_outlines);
    Outline **outline = launch->outlines;
    launch->n_outlines = 0;
    for (size_t i = 0; i < launch->n_components; i++)
        if (!unfold(*outline++, &launch->components[i]->shares, &launch->components[i]->n_shares, pool, err))
            return false;
    for (size_t i = 0; i < launch->n_steps; i++)
        if (!unfold(*outline++, &launch->steps[i]->shares, &launch->steps[i]->n_shares, pool, err))
            return false;
    return true;
}
