#include "noded/mpi/pmix_listener.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/process/spawn.h"
#include "noded/io/console.h"
#include "noded/mpi/channel.h"
#include "noded/spool/descriptor.h"
#include "noded/step/task_variables.h"
#include "proto/pmix.pb-c.h"

struct pmix_listener {
    uv_poll_t watch;
    struct world *world;
    const char *name;
    const char *folder;
    int listener; /* -1 once it has been handed over or closed */
    unsigned port;
    channel *to_server; /* NULL until skerry-pmix starts */
    struct child server;
    bool closed;
};

static void send_message(const struct pmix_listener *pmix, const PmixMessage *message)
{
    g_autoptr(GBytes) packed = pb_pack(message);
    uint32_t size = g_bytes_get_size(packed);
    channel_send(pmix->to_server, &size, sizeof size);
    channel_send(pmix->to_server, g_bytes_get_data(packed, NULL), size);
}

#define SEND_MESSAGE(pmix, ...) \
    send_message(pmix, &(PmixMessage){PROTOBUF_C_MESSAGE_INIT(&pmix_message__descriptor), __VA_ARGS__})

static size_t read_message(void *context, const uint8_t *data, size_t size)
{
    struct world *world = ((struct pmix_listener *)context)->world;
    uint32_t length = 0;
    memcpy(&length, data, MIN(size, sizeof length));
    if (size < sizeof length + length)
        return 0;
    g_autoptr(arena) pool = arena_new();
    const PmixMessage *message = pb_unpack(pool, &pmix_message__descriptor,
                                           (ProtobufCBinaryData){length, (uint8_t *)data + sizeof length}, NULL);
    if (!message || message->has_abort)
        world_abort(world, message ? message->abort : EXIT_FAILURE, NULL);
    else if (message->has_fence)
        world_gather(world, PMIX_ROUND, message->fence);
    else if (message->has_joined)
        world_set_rank_state(world, message->joined, RANK_JOINED);
    else if (message->has_finalised)
        world_set_rank_state(world, message->finalised, RANK_FINALISED);
    return sizeof length + length;
}

static void describe_world(const struct pmix_listener *pmix)
{
    PmixWorld world = PMIX_WORLD__INIT;
    world.name = pmix->name;
    world.folder = pmix->folder;
    world.parts = (NodeShare **)pmix->world->parts->pdata;
    world.n_parts = pmix->world->parts->len;
    world.own_part = pmix->world->step->node_index;
    SEND_MESSAGE(pmix, .world = &world);
}

static bool exec_server(void *context G_GNUC_UNUSED, GError **err)
{
    const char *program = spawn_sibling("skerry-pmix");
    return spawn_exec((const char *[]){program, NULL}, (const char *[]){"PATH=" STANDARD_PATH, NULL}, err);
}

static void on_server_ended(void *context)
{
    struct pmix_listener *pmix = context;
    g_autoptr(GError) err = NULL;
    if (pmix->closed || error_check_status(pmix->server.status, &err))
        return;
    error_prefix(&err, "the PMIx server on %s failed", pmix->world->step->key->node);
    world_abort(pmix->world, EXIT_FAILURE, pmix->server.error_text ? pmix->server.error_text : err->message);
}

static bool start_server(struct pmix_listener *pmix, GError **err)
{
    struct step *step = pmix->world->step;
    g_auto(descriptor) far_end = -1;
    if (!(pmix->to_server = channel_open(step, WORLD_MAX_SHARE_BYTES, read_message, pmix, &far_end, err)))
        return false;
    int errors[2];
    if (pipe2(errors, O_CLOEXEC) < 0)
        return error_set_errno(err, "could not make a pipe for skerry-pmix");
    g_auto(descriptor) far_errors = errors[1];
    console_connect(&step->tasks[0], STDERR_FILENO, errors[0]);
    describe_world(pmix);
    int descriptors[] = {-1, -1,
                         far_errors, [PMIX_SHEPHERD_DESCRIPTOR] = far_end, [PMIX_LISTENER_DESCRIPTOR] = pmix->listener};
    pmix->server = (struct child){.on_end = on_server_ended, .context = pmix};
    return child_start(step, &pmix->server,
                       &(struct child_spec){CHILD_IN_JOB, descriptors, G_N_ELEMENTS(descriptors), .body = exec_server},
                       err);
}

static void stop_listening(struct pmix_listener *pmix)
{
    if (pmix->listener < 0)
        return;
    uv_close((uv_handle_t *)&pmix->watch, NULL);
    close(g_steal_fd(&pmix->listener));
}

static void on_first_connection(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    struct pmix_listener *pmix = (struct pmix_listener *)watch;
    g_autoptr(GError) err = NULL;
    if (!start_server(pmix, &err))
        world_abort(pmix->world, EXIT_FAILURE, err->message);
    stop_listening(pmix);
}

struct pmix_listener *pmix_listener_open(struct world *world, GError **err)
{
    struct step *step = world->step;
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    g_auto(descriptor) listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) < 0) {
        error_set_errno(err, "could not listen for PMIx on %s", step->key->node);
        step_blame_node(step, (*err)->message);
        return NULL;
    }
    struct pmix_listener *pmix = ARENA_NEW(step->pool, struct pmix_listener, 1);
    *pmix = (struct pmix_listener){.world = world,
                                   .name = world_name(world, PMIX_ROUND),
                                   .folder = arena_printf(step->pool, "/dev/shm/%s", world_name(world, step->name)),
                                   .listener = g_steal_fd(&listener),
                                   .port = ntohs(address.sin_port)};
    uv_poll_init(step->loop, &pmix->watch, pmix->listener);
    uv_poll_start(&pmix->watch, UV_READABLE, on_first_connection);
    return pmix;
}

/* What PMIx_server_setup_fork would give. A client finds the server by the name for its own version. */
void pmix_listener_add_variables(const struct pmix_listener *pmix, const struct task *task, variables *environment)
{
    static const char *const address_names[] = {PMIX_ADDRESS_VARIABLES};
    g_autofree char *address = g_strdup_printf(PMIX_SERVER_NAME ".0;tcp4://127.0.0.1:%u", pmix->port);
    for (size_t i = 0; i < G_N_ELEMENTS(address_names); i++)
        variables_set(environment, address_names[i], address);
    variables_set(environment, "PMIX_NAMESPACE", pmix->name);
    variables_set_number(environment, "PMIX_RANK", task->rank);
    variables_set(environment, "PMIX_SECURITY_MODE", "native");
    variables_set(environment, "PMIX_GDS_MODULE", "hash");
    /* Open MPI names its segments by host and local rank, which two servers on one host would both hand out. */
    variables_set(environment, PMIX_FOLDER_VARIABLE, pmix->folder);
}

void pmix_listener_finish_fence(struct pmix_listener *pmix, ProtobufCBinaryData shares)
{
    if (pmix->to_server)
        SEND_MESSAGE(pmix, .has_fence = true, .fence = shares);
}

void pmix_listener_catch_up(struct pmix_listener *pmix)
{
    if (pmix->to_server)
        channel_catch_up(pmix->to_server);
}

void pmix_listener_close(struct pmix_listener *pmix)
{
    pmix->closed = true;
    stop_listening(pmix);
    if (pmix->to_server)
        channel_close(pmix->to_server);
}
