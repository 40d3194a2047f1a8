#include "noded/spool/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/daemon/log.h"
#include "common/text/number.h"
#include "noded/spool/descriptor.h"

#define RESULT_SUFFIX ".result"

enum {
    MAX_RESULT_BYTES = 4096,
    UNLOCK_WAIT_MS = 5000
};

static const char *const file_prefixes[SPOOL_FILE_KINDS] = {
    [SPOOL_SCRIPT] = "files/slurm_script.", [SPOOL_X11_AUTHORITY] = "files/Xauthority.", [SPOOL_READY_FILE] = "jobs/",
    [SPOOL_LAUNCH] = "files/launch.",       [SPOOL_PROGRESS] = "files/progress.",
};

static bool make_folder(const char *spool_path, const char *name, mode_t mode, GError **err)
{
    g_autofree char *path = g_build_filename(spool_path, name, NULL);
    struct stat status;
    if (g_mkdir_with_parents(path, 0755) < 0 || stat(path, &status) < 0)
        return error_set_errno(err, "cannot make the spool folder %s", path);
    if (status.st_uid != geteuid())
        return error_set(err, ERR__DENIED, "the spool folder %s belongs to another user", path);
    return chmod(path, mode) == 0 || error_set_errno(err, "cannot protect the spool folder %s", path);
}

static bool make_id(const char *path, GError **err)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, (uint64_t)g_random_int() << 31 ^ g_random_int());
    return access(path, F_OK) == 0 ||
           g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    err);
}

struct spool *spool_claim(const char *path, GError **err)
{
    g_autofree char *id_path = g_build_filename(path, "id", NULL);
    if (!make_folder(path, "", 0755, err) || !make_folder(path, "steps", 0700, err) ||
        !make_folder(path, "jobs", 0700, err) || !make_folder(path, "files", 0711, err) ||
        !make_folder(path, "bin", 0755, err) || !make_id(id_path, err))
        return NULL;
    g_auto(descriptor) lock = open(id_path, O_RDWR | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0) {
        error_set_errno(err, "could not lock the spool %s against another skerry-noded", path);
        return NULL;
    }
    struct spool *spool = spool_open(path, err);
    if (spool)
        spool->lock = g_steal_fd(&lock);
    return spool;
}

struct spool *spool_open(const char *path, GError **err)
{
    g_autofree char *id_path = g_build_filename(path, "id", NULL);
    g_autofree char *steps_path = g_build_filename(path, "steps", NULL);
    g_autofree char *text = NULL;
    struct spool spool = {.lock = -1};
    if (!g_file_get_contents(id_path, &text, NULL, err) || !number_parse_u64(text, 0, UINT64_MAX, &spool.id, err)) {
        error_prefix(err, "%s", id_path);
        return NULL;
    }
    if ((spool.steps = open(steps_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        error_set_errno(err, "cannot open %s", steps_path);
        return NULL;
    }
    spool.path = g_canonicalize_filename(path, NULL);
    return g_memdup2(&spool, sizeof spool);
}

static descriptor open_shared_lock(const struct spool *spool)
{
    return openat(spool->steps, "../jobs", O_RDONLY | O_CLOEXEC);
}

bool spool_lock_shared(struct spool *spool, GError **err)
{
    spool->lock = open_shared_lock(spool);
    return flock(spool->lock, LOCK_SH) == 0 || error_set_errno(err, "could not lock the spool %s", spool->path);
}

void spool_await_unlocked(const struct spool *spool)
{
    g_auto(descriptor) lock = open_shared_lock(spool);
    for (int waited = 0; waited < UNLOCK_WAIT_MS && flock(lock, LOCK_EX | LOCK_NB) < 0; waited++)
        g_usleep(G_TIME_SPAN_MILLISECOND);
}

int spool_lock_scripts(const struct spool *spool, GError **err)
{
    g_autofree char *path = g_build_filename(spool->path, "scripts", NULL);
    const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (lock >= 0 && TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0)
        return lock;
    error_set_errno(err, "could not lock %s", path);
    if (lock >= 0)
        close(lock);
    return -1;
}

void spool_free(struct spool *spool)
{
    descriptor_close(spool->lock);
    descriptor_close(spool->steps);
    g_free(spool->path);
    g_free(spool);
}

char *spool_name(const StepKey *key)
{
    return g_strdup_printf("%" PRIu64 ".%u.%u.%u.%s", key->serial, key->run, key->step, key->component, key->node);
}

char *spool_job_name(const StepKey *key)
{
    StepKey extern_key = *key;
    extern_key.step = SPECIAL_STEP__EXTERN;
    return spool_name(&extern_key);
}

char *spool_file_path(const struct spool *spool, enum spool_file kind, const char *name)
{
    return g_strconcat(spool->path, "/", file_prefixes[kind], name, NULL);
}

char *spool_command_folder(const struct spool *spool)
{
    return g_build_filename(spool->path, "bin", NULL);
}

static StepKey *parse_name(const char *name, arena *pool)
{
    uint64_t numbers[4];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!number_scan(&name, &numbers[i]) || *name++ != '.')
            return NULL;
    StepKey *key = PB_NEW(pool, step_key);
    key->serial = numbers[0];
    key->run = numbers[1];
    key->step = numbers[2];
    key->component = numbers[3];
    key->node = arena_strdup(pool, name);
    return key;
}

GPtrArray *spool_list(const struct spool *spool, arena *pool, GError **err)
{
    g_autofree char *path = g_build_filename(spool->path, "steps", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, err);
    if (!folder)
        return NULL;
    GPtrArray *keys = g_ptr_array_new();
    for (const char *name; (name = g_dir_read_name(folder));) {
        StepKey *key = g_str_has_suffix(name, RESULT_SUFFIX) ? NULL : parse_name(name, pool);
        if (key)
            g_ptr_array_add(keys, key);
    }
    return keys;
}

int spool_record(const struct spool *spool, const char *name, GError **err)
{
    int orders = -1;
    if ((mkfifoat(spool->steps, name, 0600) < 0 && errno != EEXIST) ||
        (orders = openat(spool->steps, name, O_RDWR | O_NONBLOCK | O_CLOEXEC)) < 0)
        error_set_errno(err, "could not record the launch in %s", spool->path);
    return orders;
}

int spool_reach_shepherd(const struct spool *spool, const char *name)
{
    return openat(spool->steps, name, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

static int open_result(const struct spool *spool, const char *name, int flags)
{
    g_autofree char *file = g_strconcat(name, RESULT_SUFFIX, NULL);
    return openat(spool->steps, file, flags | O_CLOEXEC, 0600);
}

int spool_commit(const struct spool *spool, const char *name, GError **err)
{
    g_auto(descriptor) result = open_result(spool, name, O_WRONLY | O_CREAT | O_TRUNC);
    bool has_room =
        result >= 0 && (fallocate(result, FALLOC_FL_KEEP_SIZE, 0, MAX_RESULT_BYTES) == 0 || errno == EOPNOTSUPP);
    if (has_room && fsync(spool->steps) == 0)
        return g_steal_fd(&result);
    error_set_errno(err, "could not commit the launch to %s", spool->path);
    return -1;
}

bool spool_never_began(const struct spool *spool, const char *name)
{
    g_auto(descriptor) shepherd = spool_reach_shepherd(spool, name);
    if (shepherd >= 0 || errno != ENXIO)
        return false;
    g_auto(descriptor) result = open_result(spool, name, O_RDONLY);
    return result < 0 && errno == ENOENT;
}

bool spool_is_full(const struct spool *spool)
{
    struct statvfs disk;
    return fstatvfs(spool->steps, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0;
}

StepResult *spool_read_result(const struct spool *spool, const char *name, arena *pool)
{
    g_auto(descriptor) file = open_result(spool, name, O_RDONLY);
    uint8_t packed[MAX_RESULT_BYTES];
    ssize_t size = file < 0 ? 0 : read(file, packed, sizeof packed);
    return size > 0 ? pb_unpack_lenient(pool, &step_result__descriptor, (ProtobufCBinaryData){size, packed}, NULL)
                    : NULL;
}

bool spool_keep_launch(const struct spool *spool, const char *name, const Launch *launch, GError **err)
{
    g_autofree char *path = spool_file_path(spool, SPOOL_LAUNCH, name);
    g_autoptr(GBytes) packed = pb_pack(launch);
    return g_file_set_contents_full(path, g_bytes_get_data(packed, NULL), (gssize)g_bytes_get_size(packed),
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, err);
}

Launch *spool_read_launch(const struct spool *spool, const char *name, arena *pool)
{
    g_autofree char *path = spool_file_path(spool, SPOOL_LAUNCH, name);
    g_autoptr(GError) err = NULL;
    Launch *launch = pb_read_file(pool, &launch__descriptor, path, &err);
    if (err && error_code(err) == ERR__INCOMPATIBLE)
        log_error("cannot read %s: %s", path, err->message);
    return launch;
}

void spool_note_progress(const struct spool *spool, const char *name, struct progress progress)
{
    g_autofree char *path = spool_file_path(spool, SPOOL_PROGRESS, name);
    g_auto(descriptor) file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0)
        descriptor_write(file, &progress, sizeof progress);
}

struct progress spool_read_progress(const struct spool *spool, const char *name)
{
    g_autofree char *path = spool_file_path(spool, SPOOL_PROGRESS, name);
    g_auto(descriptor) file = open(path, O_RDONLY | O_CLOEXEC);
    struct progress progress;
    return file >= 0 && read(file, &progress, sizeof progress) == sizeof progress ? progress : (struct progress){0};
}

bool spool_give_file(const char *path, ProtobufCBinaryData contents, uid_t owner, GError **err)
{
    g_auto(descriptor) file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    return (file >= 0 && descriptor_write(file, contents.data, contents.len) && fchown(file, owner, -1) == 0) ||
           error_set_errno(err, "could not write %s", path);
}

void spool_remove_files(const struct spool *spool, const char *name)
{
    for (enum spool_file kind = 0; kind < SPOOL_FILE_KINDS; kind++) {
        g_autofree char *path = spool_file_path(spool, kind, name);
        unlink(path);
    }
}

/* The record goes first: one without its result would be taken for a lost step. */
void spool_forget(const struct spool *spool, const char *name)
{
    g_autofree char *result = g_strconcat(name, RESULT_SUFFIX, NULL);
    unlinkat(spool->steps, name, 0);
    unlinkat(spool->steps, result, 0);
}
