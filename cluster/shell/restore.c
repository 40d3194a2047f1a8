#include "cluster/shell/restore.h"

#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/policy/identity.h"
#include "cluster/request/recovery.h"
#include "common/auth/peers.h"
#include "common/auth/user_map.h"
#include "common/conf/conf.h"
#include "common/daemon/log.h"
#include "common/state/folder.h"

static const LaterJobs *read_later_jobs(const char *folder, arena *pool, GError **err)
{
    g_autofree char *path = g_build_filename(folder, STATE_HISTORY, NULL);
    return pb_read_file(pool, &later_jobs__descriptor, path, err);
}

/* Until the file has gone nothing is sent, so after a crash all of this can be done again. */
bool restore_core(struct core *core, store *disk, GError **err)
{
    const char *folder = core->conf->state_save_location;
    if (core->backup.epoch_guessed)
        PB_SET(&core->record, ids_unconfirmed, true);
    if (!state_folder_has(folder, STATE_HISTORY)) {
        core_start(core);
        return true;
    }

    g_autoptr(arena) pool = arena_new();
    const LaterJobs *later_jobs = read_later_jobs(folder, pool, err);
    if (!later_jobs || !store_renew(disk, g_get_real_time(), PB_GET(later_jobs, lacking_since, INT64_MAX), err))
        return false;
    log_info("the store is a restored one: dropping the jobs that have moved on since, and holding those that wait");
    recovery_begin(core, later_jobs);
    core_start(core);

    g_autoptr(GPtrArray) batches = g_ptr_array_new_with_free_func((GDestroyNotify)batch_free);
    g_ptr_array_add(batches, core_flush(core, core->now_ms));
    return store_commit(disk, batches, err) && state_folder_move(folder, STATE_HISTORY, NULL, err);
}

bool restore_ids(struct core *core, const store *disk, const FeedPull *pull)
{
    if (core->record.ids_unconfirmed && pull->has_epoch && pull->epoch != core->record.epoch)
        return false;
    if (pull->has_last_id && pull->after && pull->after->incarnation != store_incarnation(disk))
        recovery_skip_ids(core, pull->last_id);
    recovery_confirm_ids(core);
    return true;
}

/* The other site from which the job came; NULL if there is none, or that was not stored. */
static const struct peer *site_of(const struct job *job, const peers *trusted)
{
    if (job->owner->site)
        return peers_named(trusted, job->owner->site);
    return job->guest ? peers_with_cluster(trusted, job->guest->origin) : NULL;
}

void restore_logins(struct core *core, const bus *link)
{
    g_autoptr(peers) trusted = bus_peers(link);
    for (GTreeNode *node = g_tree_node_first(core->jobs->by_serial); node; node = g_tree_node_next(node)) {
        struct job *job = g_tree_node_value(node);
        const struct peer *peer = job->owner->login ? NULL : site_of(job, trusted);
        if (!peer)
            continue;
        g_autoptr(arena) pool = arena_new();
        Caller owner = *job->owner;
        owner.site = peer->site;
        owner.login = user_map_their_name(peer->users, pool, owner.user);
        job->owner = jobs_intern_owner(core, &owner);
        identity_review_owner(core, job->owner);
        job_touched(core, job);
    }
}
