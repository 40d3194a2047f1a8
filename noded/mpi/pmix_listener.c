#include "noded/mpi/pmix_listener.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "noded/io/console.h"
#include "noded/mpi/channel.h"
#include "noded/spool/descriptor.h"
#include "noded/step/task_variables.h"
#include "proto/pmix.pb-c.h"

struct pmix_door {
    uv_poll_t watch;
    struct world *world;
    const char *name;
    const char *folder;
    int listener; /* -1 once it has been handed over or closed */
    unsigned port;
    channel *notes; /* NULL until skerry-pmix starts */
    struct child server;
    bool closed;
};

static void send_note(const struct pmix_door *door, const PmixNote *note)
{
    g_autoptr(GBytes) packed = pb_pack(note);
    uint32_t size = g_bytes_get_size(packed);
    channel_send(door->notes, &size, sizeof size);
    channel_send(door->notes, g_bytes_get_data(packed, NULL), size);
}

#define SEND_NOTE(door, ...) send_note(door, &(PmixNote){PROTOBUF_C_MESSAGE_INIT(&pmix_note__descriptor), __VA_ARGS__})

static size_t read_note(void *context, const uint8_t *data, size_t size)
{
    struct world *world = ((struct pmix_door *)context)->world;
    uint32_t length = 0;
    memcpy(&length, data, MIN(size, sizeof length));
    if (size < sizeof length + length)
        return 0;
    g_autoptr(arena) pool = arena_new();
    const PmixNote *note =
        pb_unpack(pool, &pmix_note__descriptor, (ProtobufCBinaryData){length, (uint8_t *)data + sizeof length}, NULL);
    if (!note || note->has_abort)
        world_abort(world, note ? note->abort : EXIT_FAILURE, NULL);
    else if (note->has_fence)
        world_gather(world, PMIX_ROUND, note->fence);
    else if (note->has_joined)
        world_note_standing(world, note->joined, RANK_JOINED);
    else if (note->has_finalised)
        world_note_standing(world, note->finalised, RANK_FINALISED);
    return sizeof length + length;
}

static void describe_world(const struct pmix_door *door)
{
    PmixWorld world = PMIX_WORLD__INIT;
    world.name = door->name;
    world.folder = door->folder;
    world.parts = (NodeShare **)door->world->parts->pdata;
    world.n_parts = door->world->parts->len;
    world.own_part = door->world->step->node_index;
    SEND_NOTE(door, .world = &world);
}

static bool become_server(void *context G_GNUC_UNUSED, GError **err)
{
    g_autofree char *program = machine_program("skerry-pmix");
    return child_exec((char *[]){program, NULL}, (char *[]){(char *)"PATH=" STANDARD_PATH, NULL}, err);
}

static void on_server_ended(void *context)
{
    struct pmix_door *door = context;
    g_autoptr(GError) err = NULL;
    if (door->closed || error_check_status(door->server.status, &err))
        return;
    error_prefix(&err, "the PMIx server on %s failed", door->world->step->key->node);
    world_abort(door->world, EXIT_FAILURE, door->server.complaint ? door->server.complaint : err->message);
}

static bool start_server(struct pmix_door *door, GError **err)
{
    struct step *step = door->world->step;
    g_auto(descriptor) far_end = -1;
    if (!(door->notes = channel_open(step, WORLD_MAX_SHARE_BYTES, read_note, door, &far_end, err)))
        return false;
    int errors[2];
    if (pipe2(errors, O_CLOEXEC) < 0)
        return error_set_errno(err, "could not make a pipe for skerry-pmix");
    g_auto(descriptor) far_errors = errors[1];
    console_connect(&step->tasks[0], STDERR_FILENO, errors[0]);
    describe_world(door);
    int descriptors[] = {-1, -1,
                         far_errors, [PMIX_NOTES_DESCRIPTOR] = far_end, [PMIX_DOOR_DESCRIPTOR] = door->listener};
    door->server = (struct child){.on_end = on_server_ended, .context = door};
    return child_start(
        step, &door->server,
        &(struct child_plan){CHILD_IN_JOB, descriptors, G_N_ELEMENTS(descriptors), .body = become_server}, err);
}

static void stop_listening(struct pmix_door *door)
{
    if (door->listener < 0)
        return;
    uv_close((uv_handle_t *)&door->watch, NULL);
    close(g_steal_fd(&door->listener));
}

static void on_knock(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    struct pmix_door *door = (struct pmix_door *)watch;
    g_autoptr(GError) err = NULL;
    if (!start_server(door, &err))
        world_abort(door->world, EXIT_FAILURE, err->message);
    stop_listening(door);
}

struct pmix_door *pmix_door_open(struct world *world, GError **err)
{
    struct step *step = world->step;
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    g_auto(descriptor) listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) < 0) {
        error_set_errno(err, "could not listen for PMIx on %s", step->key->node);
        return NULL;
    }
    struct pmix_door *door = ARENA_NEW(step->pool, struct pmix_door, 1);
    *door = (struct pmix_door){.world = world,
                               .name = world_name(world, PMIX_ROUND),
                               .folder = arena_printf(step->pool, "/dev/shm/%s", world_name(world, step->name)),
                               .listener = g_steal_fd(&listener),
                               .port = ntohs(address.sin_port)};
    uv_poll_init(step->loop, &door->watch, door->listener);
    uv_poll_start(&door->watch, UV_READABLE, on_knock);
    return door;
}

/* What PMIx_server_setup_fork would give. A client finds the server by the name for its own version. */
void pmix_door_add_variables(const struct pmix_door *door, const struct task *task, variables *environment)
{
    static const char *const address_names[] = {PMIX_ADDRESS_VARIABLES};
    g_autofree char *address = g_strdup_printf(PMIX_SERVER_NAME ".0;tcp4://127.0.0.1:%u", door->port);
    for (size_t i = 0; i < G_N_ELEMENTS(address_names); i++)
        variables_set(environment, address_names[i], address);
    variables_set(environment, "PMIX_NAMESPACE", door->name);
    variables_set_number(environment, "PMIX_RANK", task->rank);
    variables_set(environment, "PMIX_SECURITY_MODE", "native");
    variables_set(environment, "PMIX_GDS_MODULE", "hash");
    /* Open MPI names its segments by host and local rank, which two servers on one host would both hand out. */
    variables_set(environment, PMIX_FOLDER_VARIABLE, door->folder);
}

void pmix_door_finish_fence(struct pmix_door *door, ProtobufCBinaryData shares)
{
    if (door->notes)
        SEND_NOTE(door, .has_fence = true, .fence = shares);
}

void pmix_door_catch_up(struct pmix_door *door)
{
    if (door->notes)
        channel_catch_up(door->notes);
}

void pmix_door_close(struct pmix_door *door)
{
    door->closed = true;
    stop_listening(door);
    if (door->notes)
        channel_close(door->notes);
}
