#include "cluster/run/fedd_link.h"

enum {
    ECHO_GAP_SECONDS = 3 /* an echo is due each second */
};

/* The way in through one site's fedd. */
struct fedd_link {
    int64_t open_since;
    int64_t heard_at;
};

static bool is_open(const struct core *core, const struct fedd_link *link)
{
    return link && core->now <= link->heard_at + ECHO_GAP_SECONDS;
}

static bool handle_echo(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    struct fedd_link *link = g_hash_table_lookup(core->fedd_links, request->from.site);
    if (!link)
        g_hash_table_insert(core->fedd_links, (void *)request->from.site, link = g_new0(struct fedd_link, 1));
    if (!is_open(core, link))
        link->open_since = core->now;
    link->heard_at = core->now;
    return true;
}

static const struct fedd_link *link_of(const struct core *core, const struct job *job)
{
    return g_hash_table_lookup(core->fedd_links, job->attended_from ? job->attended_from : core->conf->site_name);
}

int64_t fedd_link_open_since(const struct core *core, const struct job *job)
{
    const struct fedd_link *link = link_of(core, job);
    return is_open(core, link) ? link->open_since : INT64_MAX;
}

int64_t fedd_link_heard_at(const struct core *core, const struct job *job)
{
    return link_of(core, job) ? link_of(core, job)->heard_at : core->started_at;
}

bool fedd_link_has_failed(const struct core *core, const struct job *job)
{
    return (link_of(core, job) ? fedd_link_open_since(core, job) : core->started_at) > job_start_time(job);
}

static void init(struct core *core)
{
    core->fedd_links = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

/* A new slurm.conf is no outage. */
static void take_over(struct core *core)
{
    GHashTableIter links;
    void *site, *value;
    if (!core->predecessor)
        return;
    for (g_hash_table_iter_init(&links, core->predecessor->fedd_links);
         g_hash_table_iter_next(&links, &site, &value);) {
        struct fedd_link *link = g_memdup2(value, sizeof *link);
        link->open_since += core->clock_step_ms / 1000;
        link->heard_at += core->clock_step_ms / 1000;
        g_hash_table_insert(core->fedd_links, site, link);
    }
}

static void free_state(struct core *core)
{
    g_hash_table_unref(core->fedd_links);
}

static const struct verb_row verbs[] = {
    {VERB__FEDD_ECHO, handle_echo},
    {0},
};

const struct part fedd_link_part = {
    .init = init,
    .start = take_over,
    .free = free_state,
    .verbs = verbs,
};
