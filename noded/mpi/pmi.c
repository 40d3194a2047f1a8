#include "noded/mpi/pmi.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/text/lines.h"
#include "noded/mpi/channel.h"

enum {
    MAX_NAME_BYTES = 256,
    MAX_VALUE_BYTES = 1024,
    MAX_LINE_BYTES = 4096,
    LOWEST_DESCRIPTOR = 32, /* out of the way of those that shell scripts redirect */
};

struct client {
    struct pmi *pmi;
    const struct task *task;
    channel *link;
    int descriptor; /* in the task */
    bool at_barrier;
};

struct pmi {
    struct world *world;
    struct client *clients; /* by local id */
    GHashTable *values;
    GString *fresh;   /* "KEY VALUE" lines: what has been put here since the last barrier */
    size_t published; /* bytes */
    size_t waiting;
    const struct task *departed; /* one that has ended, and so will come to no barrier */
};

G_GNUC_PRINTF(2, 3) static void reply(const struct client *client, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    channel_send(client->link, line, strlen(line));
}

/* In the words "cmd=put", "key=a" and "value=1", the one that begins with prefix, less that. Empty if none does. */
static const char *argument(char *const *words, const char *prefix)
{
    for (; *words; words++)
        if (g_str_has_prefix(*words, prefix))
            return *words + strlen(prefix);
    return "";
}

static void initialise(struct client *client, char *const *words)
{
    struct world *world = client->pmi->world;
    if (!g_str_equal(argument(words, "pmi_version="), "1")) {
        world_abort(world, EXIT_FAILURE, "the program asks for PMI-2; it must use PMI-1 or PMIx, or its own mpirun");
        return;
    }
    world_set_rank_state(world, client->task->rank, RANK_JOINED);
    reply(client, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
}

static void reply_limits(struct client *client, char *const *words G_GNUC_UNUSED)
{
    reply(client, "cmd=maxes kvsname_max=%d keylen_max=%d vallen_max=%d rc=0\n", MAX_NAME_BYTES, MAX_NAME_BYTES,
          MAX_VALUE_BYTES);
}

static void reply_application(struct client *client, char *const *words G_GNUC_UNUSED)
{
    reply(client, "cmd=appnum appnum=0 rc=0\n");
}

static void reply_size(struct client *client, char *const *words G_GNUC_UNUSED)
{
    reply(client, "cmd=universe_size size=%u rc=0\n", client->pmi->world->step->total_tasks);
}

static void reply_name(struct client *client, char *const *words G_GNUC_UNUSED)
{
    const struct step *step = client->pmi->world->step;
    reply(client, "cmd=my_kvsname kvsname=%u.%u rc=0\n", step->launch->components[0]->id, step->key->step);
}

static void put(struct client *client, char *const *words)
{
    struct pmi *pmi = client->pmi;
    const char *key = argument(words, "key=");
    const char *value = argument(words, "value=");
    if ((pmi->published += strlen(key) + strlen(value) + 2) > WORLD_MAX_SHARE_BYTES) {
        reply(client, "cmd=put_result rc=-1 msg=too_much_has_been_put\n");
        return;
    }
    g_string_append_printf(pmi->fresh, "%s %s\n", key, value);
    g_hash_table_insert(pmi->values, g_strdup(key), g_strdup(value));
    reply(client, "cmd=put_result rc=0\n");
}

/* Runs of ranks, as "(FIRST NODE,NODES,RANKS ON EACH)". NULL if that is too long: MPI then compares host names. */
static char *map_ranks(const struct world *world)
{
    size_t total = world->step->total_tasks;
    g_autofree size_t *homes = g_new0(size_t, total);
    for (size_t i = 0; i < world->parts->len; i++) {
        const NodeShare *part = world->parts->pdata[i];
        for (size_t j = 0; j < part->n_ranks; j++)
            homes[MIN(part->ranks[j], total - 1)] = i;
    }
    GString *text = g_string_new("(vector");
    for (size_t first = 0, end = 0; first < total; first = end) {
        while (end < total && homes[end] == homes[first])
            end++;
        size_t width = end - first;
        while (end < total && homes[end] == homes[first] + (end - first) / width)
            end++;
        end -= (end - first) % width;
        g_string_append_printf(text, ",(%zu,%zu,%zu)", homes[first], (end - first) / width, width);
    }
    g_string_append_c(text, ')');
    return g_string_free(text, text->len >= MAX_VALUE_BYTES);
}

static void get(struct client *client, char *const *words)
{
    const char *key = argument(words, "key=");
    g_autofree char *map = g_str_equal(key, "PMI_process_mapping") ? map_ranks(client->pmi->world) : NULL;
    const char *value = map ? map : g_hash_table_lookup(client->pmi->values, key);
    if (value)
        reply(client, "cmd=get_result rc=0 value=%s\n", value);
    else
        reply(client, "cmd=get_result rc=-1 msg=no_such_key\n");
}

static void enter_barrier(struct client *client, char *const *words G_GNUC_UNUSED)
{
    struct pmi *pmi = client->pmi;
    if (client->at_barrier)
        return;
    client->at_barrier = true;
    if (pmi->departed)
        world_abort_for(pmi->world, pmi->departed);
    if (++pmi->waiting < pmi->world->step->task_count)
        return;
    world_gather(pmi->world, PMI_ROUND, (ProtobufCBinaryData){pmi->fresh->len, (uint8_t *)pmi->fresh->str});
    g_string_truncate(pmi->fresh, 0);
}

void pmi_finish_barrier(struct pmi *pmi, ProtobufCBinaryData shares)
{
    g_autofree char *text = g_strndup((const char *)shares.data, shares.len);
    for (struct lines lines = {text}; text && lines_next(&lines);) {
        char *value = lines.line;
        const char *key = strsep(&value, " ");
        g_hash_table_insert(pmi->values, g_strdup(key), g_strdup(value));
    }
    pmi->waiting = 0;
    for (size_t i = 0; i < pmi->world->step->task_count; i++) {
        pmi->clients[i].at_barrier = false;
        reply(&pmi->clients[i], "cmd=barrier_out rc=0\n");
    }
}

static void finalise(struct client *client, char *const *words G_GNUC_UNUSED)
{
    world_set_rank_state(client->pmi->world, client->task->rank, RANK_FINALISED);
    reply(client, "cmd=finalize_ack rc=0\n");
}

static void abort_world(struct client *client, char *const *words)
{
    world_abort(client->pmi->world, g_ascii_strtoll(argument(words, "exitcode="), NULL, 10), NULL);
}

static const struct {
    const char *name;
    void (*run)(struct client *client, char *const *words);
} commands[] = {
    {"init", initialise},
    {"get_maxes", reply_limits},
    {"get_appnum", reply_application},
    {"get_universe_size", reply_size},
    {"get_my_kvsname", reply_name},
    {"put", put},
    {"get", get},
    {"barrier_in", enter_barrier},
    {"finalize", finalise},
    {"abort", abort_world},
};

static size_t read_command(void *context, const uint8_t *data, size_t size)
{
    struct client *client = context;
    const uint8_t *end = memchr(data, '\n', size);
    if (!end)
        return 0;
    g_autofree char *line = g_strndup((const char *)data, end - data);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    size_t index = 0;
    while (index < G_N_ELEMENTS(commands) && !g_str_equal(commands[index].name, argument(words, "cmd=")))
        index++;
    if (index < G_N_ELEMENTS(commands))
        commands[index].run(client, words);
    else
        world_abort(client->pmi->world, EXIT_FAILURE,
                    "the program asks PMI for more than srun serves, such as MPI_Comm_spawn: start it with mpiexec");
    return end + 1 - data;
}

struct pmi *pmi_start(struct world *world, GError **err)
{
    struct step *step = world->step;
    struct pmi *pmi = ARENA_NEW(step->pool, struct pmi, 1);
    *pmi = (struct pmi){world, ARENA_NEW(step->pool, struct client, step->task_count),
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), g_string_new(NULL)};
    for (size_t i = 0; i < step->task_count; i++) {
        struct client *client = &pmi->clients[i];
        int far_end = -1;
        *client = (struct client){pmi, &step->tasks[i]};
        if (!(client->link = channel_open(step, MAX_LINE_BYTES, read_command, client, &far_end, err)))
            return NULL;
        client->descriptor = task_give_descriptor(&step->tasks[i], far_end);
    }
    return pmi;
}

void pmi_add_variables(const struct pmi *pmi, const struct task *task, variables *environment)
{
    int given = pmi->clients[task->local_id].descriptor;
    variables_set_number(environment, "PMI_FD", fcntl(given, F_DUPFD, LOWEST_DESCRIPTOR));
    close(given);
    variables_set_number(environment, "PMI_RANK", task->rank);
    variables_set_number(environment, "PMI_SIZE", task->step->total_tasks);
}

void pmi_note_exit(struct pmi *pmi, const struct task *task)
{
    const struct client *client = &pmi->clients[task->local_id];
    channel_catch_up(client->link);
    channel_close(client->link);
    pmi->departed = task;
    if (pmi->waiting > 0 && !client->at_barrier)
        world_abort_for(pmi->world, task);
}
