#include "noded/pmix/server.h"

#include <ftw.h>
#include <pmix.h>
#include <stdio.h>
#include <sys/stat.h>

#include "noded/mpi/pmix_listener.h"
#include "noded/pmix/layout.h"
#include "noded/pmix/notes.h"
#include "noded/pmix/proxy.h"

enum {
    OPEN_FOLDERS = 16
};

struct fence {
    pmix_modex_cbfunc_t finish;
    void *context;
};

/* Those that wait for the other nodes, oldest first. The library's calls have no room for a context of ours. */
static GAsyncQueue *fences;

static pmix_status_t on_connected(const pmix_proc_t *process, void *object G_GNUC_UNUSED,
                                  pmix_op_cbfunc_t finish G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    NOTES_SEND(.has_joined = true, .joined = process->rank);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalised(const pmix_proc_t *process, void *object G_GNUC_UNUSED,
                                  pmix_op_cbfunc_t finish G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    NOTES_SEND(.has_finalised = true, .finalised = process->rank);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *process G_GNUC_UNUSED, void *object G_GNUC_UNUSED, int status,
                              const char *message G_GNUC_UNUSED, pmix_proc_t *victims G_GNUC_UNUSED,
                              size_t victim_count G_GNUC_UNUSED, pmix_op_cbfunc_t finish, void *context)
{
    NOTES_SEND(.has_abort = true, .abort = status);
    finish(PMIX_SUCCESS, context);
    return PMIX_SUCCESS;
}

static pmix_status_t on_fence(const pmix_proc_t *processes, size_t count, const pmix_info_t *wishes G_GNUC_UNUSED,
                              size_t wish_count G_GNUC_UNUSED, char *data, size_t size, pmix_modex_cbfunc_t finish,
                              void *context)
{
    if (count != 1 || processes[0].rank != PMIX_RANK_WILDCARD)
        return PMIX_ERR_NOT_SUPPORTED;
    g_async_queue_push(fences, g_memdup2(&(struct fence){finish, context}, sizeof(struct fence)));
    NOTES_SEND(.has_fence = true, .fence = {size, (uint8_t *)data});
    return PMIX_SUCCESS;
}

static void finish_fences(void)
{
    for (const PmixNote *note;;) {
        g_autoptr(arena) pool = arena_new();
        if (!(note = notes_receive(pool)))
            return;
        g_autofree struct fence *fence = g_async_queue_try_pop(fences);
        if (fence)
            fence->finish(PMIX_SUCCESS, (const char *)note->fence.data, note->fence.len, fence->context,
                          (pmix_release_cbfunc_t)arena_free, g_steal_pointer(&pool));
    }
}

static pmix_status_t start_library(const PmixWorld *world)
{
    static pmix_server_module_t host = {
        .client_connected = on_connected, .client_finalized = on_finalised, .abort = on_abort, .fence_nb = on_fence};
    pmix_info_t settings[5] = {0};
    PMIx_Info_load(&settings[0], PMIX_SERVER_NSPACE, PMIX_SERVER_NAME, PMIX_STRING);
    PMIx_Info_load(&settings[1], PMIX_SERVER_RANK, &(pmix_rank_t){0}, PMIX_PROC_RANK);
    PMIx_Info_load(&settings[2], PMIX_HOSTNAME, world->parts[world->own_part]->node, PMIX_STRING);
    PMIx_Info_load(&settings[3], PMIX_SERVER_TMPDIR, world->folder, PMIX_STRING);
    PMIx_Info_load(&settings[4], PMIX_SYSTEM_TMPDIR, world->folder, PMIX_STRING);
    g_setenv("PMIX_MCA_gds", "hash", true);
    fences = g_async_queue_new();
    return PMIx_server_init(&host, settings, G_N_ELEMENTS(settings));
}

/* The library says where it listens only in the variables that it would give a task. */
static pmix_status_t admit_tasks(const PmixWorld *world)
{
    pmix_proc_t process = {.rank = world->parts[world->own_part]->ranks[0]};
    g_auto(GStrv) environment = NULL;
    g_strlcpy(process.nspace, world->name, sizeof process.nspace);
    pmix_status_t status = PMIx_server_setup_fork(&process, &environment);
    const char *address = g_environ_getenv(environment, "PMIX_SERVER_URI4");
    if (status != PMIX_SUCCESS || !address || !strchr(address, ':'))
        return PMIX_ERR_UNREACH;
    usher_start(g_ascii_strtoull(strrchr(address, ':') + 1, NULL, 10));
    return PMIX_SUCCESS;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED)
{
    (void)remove(path);
    return 0;
}

bool server_run(const PmixWorld *world, GError **err)
{
    if (mkdir(world->folder, S_IRWXU) < 0)
        return error_set_errno(err, "cannot make %s", world->folder);
    pmix_status_t status = start_library(world);
    if (status == PMIX_SUCCESS && (status = layout_register(world)) == PMIX_SUCCESS &&
        (status = admit_tasks(world)) == PMIX_SUCCESS)
        finish_fences();
    nftw(world->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return status == PMIX_SUCCESS || error_set(err, ERR__SYSTEM, "could not start: %s", PMIx_Error_string(status));
}
