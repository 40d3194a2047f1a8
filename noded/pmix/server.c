#include "noded/pmix/server.h"

#include <ftw.h>
#include <glib.h>
#include <pmix.h>
#include <pmix_server.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/pb.h"
#include "noded/mpi/pmix_listener.h"
#include "noded/pmix/proxy.h"
#include "noded/spool/descriptor.h"
#include "proto/pmix.pb-c.h"

/* Safe on any thread. */
static void send_message(const PmixMessage *message)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_autoptr(GBytes) packed = pb_pack(message);
    uint32_t size = g_bytes_get_size(packed);
    if (descriptor_write(PMIX_SHEPHERD_DESCRIPTOR, &size, sizeof size))
        descriptor_write(PMIX_SHEPHERD_DESCRIPTOR, g_bytes_get_data(packed, NULL), size);
}

#define SEND_MESSAGE(...) send_message(&(PmixMessage){PROTOBUF_C_MESSAGE_INIT(&pmix_message__descriptor), __VA_ARGS__})

static bool receive_exactly(void *buffer, size_t size)
{
    for (ssize_t got = 0; size > 0; buffer = (uint8_t *)buffer + got, size -= got)
        if ((got = recv(PMIX_SHEPHERD_DESCRIPTOR, buffer, size, 0)) <= 0)
            return false;
    return true;
}

/* NULL once the shepherd has hung up. */
static const PmixMessage *receive_message(arena *pool)
{
    uint32_t size = 0;
    if (!receive_exactly(&size, sizeof size))
        return NULL;
    ProtobufCBinaryData packed = {size, arena_alloc(pool, size)};
    return receive_exactly(packed.data, size) ? pb_unpack(pool, &pmix_message__descriptor, packed, NULL) : NULL;
}

static void append_ranks(GString *text, const NodeShare *part)
{
    for (size_t i = 0; i < part->n_ranks; i++)
        g_string_append_printf(text, "%s%u", i > 0 ? "," : "", part->ranks[i]);
}

static void add_maps(void *info, const PmixWorld *world)
{
    g_autoptr(GString) nodes = g_string_new(NULL);
    g_autoptr(GString) ranks = g_string_new(NULL);
    for (size_t i = 0; i < world->n_parts; i++) {
        g_string_append_printf(nodes, "%s%s", i > 0 ? "," : "", world->parts[i]->node);
        append_ranks(g_string_append(ranks, i > 0 ? ";" : ""), world->parts[i]);
    }
    g_autofree char *node_map = NULL;
    g_autofree char *rank_map = NULL;
    PMIx_generate_regex(nodes->str, &node_map);
    PMIx_generate_ppn(ranks->str, &rank_map);
    PMIx_Info_list_add(info, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    PMIx_Info_list_add(info, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
}

static void add_totals(void *info, const PmixWorld *world)
{
    static const char *const sizes[] = {PMIX_UNIV_SIZE, PMIX_JOB_SIZE, PMIX_MAX_PROCS};
    uint32_t total = 0;
    for (size_t i = 0; i < world->n_parts; i++)
        total += world->parts[i]->n_ranks;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        PMIx_Info_list_add(info, sizes[i], &total, PMIX_UINT32);
    PMIx_Info_list_add(info, PMIX_JOBID, world->name, PMIX_STRING);
    PMIx_Info_list_add(info, PMIX_APPNUM, &(uint32_t){0}, PMIX_UINT32);
}

static void add_own_part(void *info, const PmixWorld *world)
{
    const NodeShare *part = world->parts[world->own_part];
    g_autoptr(GString) peers = g_string_new(NULL);
    append_ranks(peers, part);
    PMIx_Info_list_add(info, PMIX_LOCAL_PEERS, peers->str, PMIX_STRING);
    PMIx_Info_list_add(info, PMIX_LOCAL_SIZE, &(uint32_t){part->n_ranks}, PMIX_UINT32);
    PMIx_Info_list_add(info, PMIX_TMPDIR, world->folder, PMIX_STRING);
    PMIx_Info_list_add(info, PMIX_NSDIR, world->folder, PMIX_STRING);
    PMIx_Info_list_add(info, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
}

static pmix_status_t register_world(const PmixWorld *world, const pmix_proc_t *any)
{
    pmix_data_array_t array;
    void *info = PMIx_Info_list_start();
    add_totals(info, world);
    add_maps(info, world);
    add_own_part(info, world);
    pmix_status_t status = PMIx_Info_list_convert(info, &array);
    PMIx_Info_list_release(info);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIx_server_register_nspace(any->nspace, (int)world->parts[world->own_part]->n_ranks, array.array,
                                       array.size, NULL, NULL);
}

static pmix_status_t layout_register(const PmixWorld *world)
{
    const NodeShare *part = world->parts[world->own_part];
    pmix_proc_t process = {0};
    g_strlcpy(process.nspace, world->name, sizeof process.nspace);
    pmix_status_t status = register_world(world, &process);
    for (size_t i = 0; (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) && i < part->n_ranks; i++) {
        process.rank = part->ranks[i];
        status = PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL);
    }
    return status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
}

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
    SEND_MESSAGE(.has_joined = true, .joined = process->rank);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalised(const pmix_proc_t *process, void *object G_GNUC_UNUSED,
                                  pmix_op_cbfunc_t finish G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    SEND_MESSAGE(.has_finalised = true, .finalised = process->rank);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *process G_GNUC_UNUSED, void *object G_GNUC_UNUSED, int status,
                              const char *message G_GNUC_UNUSED, pmix_proc_t *targets G_GNUC_UNUSED,
                              size_t target_count G_GNUC_UNUSED, pmix_op_cbfunc_t finish, void *context)
{
    SEND_MESSAGE(.has_abort = true, .abort = status);
    finish(PMIX_SUCCESS, context);
    return PMIX_SUCCESS;
}

static pmix_status_t on_fence(const pmix_proc_t *processes, size_t count, const pmix_info_t *directives G_GNUC_UNUSED,
                              size_t directive_count G_GNUC_UNUSED, char *data, size_t size, pmix_modex_cbfunc_t finish,
                              void *context)
{
    if (count != 1 || processes[0].rank != PMIX_RANK_WILDCARD)
        return PMIX_ERR_NOT_SUPPORTED;
    g_async_queue_push(fences, g_memdup2(&(struct fence){finish, context}, sizeof(struct fence)));
    SEND_MESSAGE(.has_fence = true, .fence = {size, (uint8_t *)data});
    return PMIX_SUCCESS;
}

static void finish_fences(void)
{
    for (const PmixMessage *message;;) {
        g_autoptr(arena) pool = arena_new();
        if (!(message = receive_message(pool)))
            return;
        g_autofree struct fence *fence = g_async_queue_try_pop(fences);
        if (fence)
            fence->finish(PMIX_SUCCESS, (const char *)message->fence.data, message->fence.len, fence->context,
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
static pmix_status_t start_proxy(const PmixWorld *world)
{
    pmix_proc_t process = {.rank = world->parts[world->own_part]->ranks[0]};
    g_auto(GStrv) environment = NULL;
    g_strlcpy(process.nspace, world->name, sizeof process.nspace);
    pmix_status_t status = PMIx_server_setup_fork(&process, &environment);
    const char *address = g_environ_getenv(environment, "PMIX_SERVER_URI4");
    if (status != PMIX_SUCCESS || !address || !strchr(address, ':'))
        return PMIX_ERR_UNREACH;
    proxy_start(g_ascii_strtoull(strrchr(address, ':') + 1, NULL, 10));
    return PMIX_SUCCESS;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int kind G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED)
{
    (void)remove(path);
    return 0;
}

static bool serve(const PmixWorld *world, GError **err)
{
    if (mkdir(world->folder, S_IRWXU) < 0)
        return error_set_errno(err, "cannot make %s", world->folder);
    pmix_status_t status = start_library(world);
    if (status == PMIX_SUCCESS && (status = layout_register(world)) == PMIX_SUCCESS &&
        (status = start_proxy(world)) == PMIX_SUCCESS)
        finish_fences();
    nftw(world->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return status == PMIX_SUCCESS || error_set(err, ERR__SYSTEM, "could not start: %s", PMIx_Error_string(status));
}

bool server_run(GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const PmixMessage *first = receive_message(pool);
    return first && first->world ? serve(first->world, err)
                                 : error_set(err, ERR__BAD_INPUT, "skerry-step starts this program");
}
