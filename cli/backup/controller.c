/* A controller's backup is a copy of its store, followed by a label. A file that was cut short has lost its label. */
#include "cli/backup/backup.h"

#include <glib/gstdio.h>
#include <sodium.h>
#include <stdio.h>
#include <time.h>

#include "cli/backup/later_jobs.h"
#include "cli/command/command.h"
#include "common/conf/conf.h"
#include "common/state/folder.h"

#define MAGIC "skerry-backup-1"
#define INCOMING STATE_STORE ".incoming"
#define REPLACED STATE_STORE ".replaced"

struct label {
    char magic[sizeof MAGIC];
    int64_t time;                               /* big-endian; just before the copy */
    uint8_t checksum[crypto_generichash_BYTES]; /* of the store, the time and the cluster's name */
};

static void make_checksum(ProtobufCBinaryData store, int64_t time, const char *cluster, uint8_t *checksum)
{
    crypto_generichash_state state;

    crypto_generichash_init(&state, NULL, 0, crypto_generichash_BYTES);
    crypto_generichash_update(&state, store.data, store.len);
    crypto_generichash_update(&state, (const uint8_t *)&time, sizeof time);
    crypto_generichash_update(&state, (const uint8_t *)cluster, strlen(cluster));
    crypto_generichash_final(&state, checksum, crypto_generichash_BYTES);
}

static ProtobufCBinaryData contents(GMappedFile *file)
{
    return (ProtobufCBinaryData){g_mapped_file_get_length(file), (uint8_t *)g_mapped_file_get_contents(file)};
}

static bool save(const char *path, ProtobufCBinaryData bytes, GError **err)
{
    return g_file_set_contents_full(path, (const char *)bytes.data, (ssize_t)bytes.len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, err);
}

static bool append_label(const char *path, const char *cluster, int64_t time, GError **err)
{
    g_autoptr(GMappedFile) store = g_mapped_file_new(path, false, err);
    struct label label = {MAGIC, GINT64_TO_BE(time)};

    if (!store)
        return error_prefix(err, "run this on the controller's host, as SlurmUser");
    make_checksum(contents(store), label.time, cluster, label.checksum);

    FILE *file = fopen(path, "ae");
    const bool written = file && fwrite(&label, sizeof label, 1, file) == 1;
    return (file && fclose(file) == 0 && written) || error_set_errno(err, "could not write to %s", path);
}

static bool fetch_copy(const struct backup *backup, const struct conf *conf, int64_t time, GError **err)
{
    const char *path = arena_printf(backup->pool, "%s/" STATE_COPY, conf->state_save_location);
    g_autoptr(GMappedFile) copy =
        append_label(path, conf->cluster_name, time, err) ? g_mapped_file_new(path, false, err) : NULL;

    g_unlink(path);
    return copy && save(backup->file, contents(copy), err);
}

/* The ping comes first because the request to copy would wait for ever for a controller that is down. */
bool controller_back_up(const struct backup *backup, GError **err)
{
    g_autoptr(client) link = command_open_client(err);

    if (!link || !client_call(link, backup->pool, (struct call){VERB__PING}, err))
        return false;
    const int64_t began = time(NULL);
    return client_call(link, backup->pool, (struct call){VERB__STORE_COPY}, err) &&
           fetch_copy(backup, client_conf(link), began, err);
}

/* Takes the label off the end of bytes. */
static bool read_label(ProtobufCBinaryData *bytes, const char *cluster, int64_t *time, GError **err)
{
    struct label label = {0};
    uint8_t checksum[sizeof label.checksum];

    if (bytes->len > sizeof label) {
        bytes->len -= sizeof label;
        memcpy(&label, bytes->data + bytes->len, sizeof label);
    }
    if (memcmp(label.magic, MAGIC, sizeof MAGIC) != 0)
        return error_set(err, ERR__BAD_INPUT, "it is not a whole backup of a controller");
    make_checksum(*bytes, label.time, cluster, checksum);
    *time = GINT64_FROM_BE(label.time);
    return memcmp(checksum, label.checksum, sizeof checksum) == 0 ||
           error_set(err, ERR__BAD_INPUT, "it is damaged, or of another cluster than \"%s\"", cluster);
}

/* A restored store that no controller has taken up is only a copy, and must not displace the one that it replaced. */
static bool set_store_aside(const char *folder, GError **err)
{
    if (state_folder_has(folder, STATE_HISTORY))
        return state_folder_move(folder, STATE_STORE, NULL, err) &&
               state_folder_move(folder, STATE_STORE "-wal", NULL, err);
    return (!state_folder_has(folder, STATE_STORE) || state_folder_move(folder, REPLACED "-wal", NULL, err)) &&
           state_folder_move(folder, STATE_STORE, REPLACED, err) &&
           state_folder_move(folder, STATE_STORE "-wal", REPLACED "-wal", err);
}

/* The history is in place before the store is, so that no controller can take the copy for the truth. */
static bool install(const char *folder, ProtobufCBinaryData store, const LaterJobs *later_jobs, arena *pool,
                    GError **err)
{
    return save(arena_printf(pool, "%s/" INCOMING, folder), store, err) && set_store_aside(folder, err) &&
           save(arena_printf(pool, "%s/" STATE_HISTORY, folder), pb_pack_in(pool, later_jobs), err) &&
           state_folder_move(folder, INCOMING, STATE_STORE, err);
}

bool controller_restore(const struct backup *backup, GError **err)
{
    g_autoptr(client) link = command_open_client(err);
    g_autoptr(GMappedFile) file = link ? g_mapped_file_new(backup->file, false, err) : NULL;

    if (!file)
        return false;

    const struct conf *conf = client_conf(link);
    ProtobufCBinaryData store = contents(file);
    int64_t time = 0;
    if (g_strcmp0(g_get_user_name(), conf->slurm_user) != 0)
        return error_set(err, ERR__DENIED, "run this as the SlurmUser, \"%s\"", conf->slurm_user);
    if (!read_label(&store, conf->cluster_name, &time, err))
        return error_prefix(err, "%s", backup->file);

    const int lock = state_folder_lock(conf->state_save_location, err);
    if (lock < 0)
        return false;
    const LaterJobs *later_jobs = later_jobs_fetch(link, time, backup->pool, err);
    const bool restored = later_jobs && install(conf->state_save_location, store, later_jobs, backup->pool, err);
    close(lock);
    if (restored)
        puts("Restored. Start the controller: it will hold the jobs that are waiting, until you release them.");
    return restored;
}
