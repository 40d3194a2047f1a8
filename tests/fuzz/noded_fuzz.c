/* What a job's own processes say to their shepherd. This file stands in for the socket between them. */
#include "noded/mpi/channel.h"
#include "noded/mpi/pmi.h"
#include "tests/fuzz/fuzz.h"

static channel_reader *read_message;
static void *client;

channel *channel_open(struct step *step, size_t limit G_GNUC_UNUSED, channel_reader *reader, void *context,
                      int *far_end G_GNUC_UNUSED, GError **err G_GNUC_UNUSED)
{
    read_message = reader;
    client = context;
    return (channel *)step;
}

void channel_send(channel *link G_GNUC_UNUSED, const void *data, size_t size)
{
    g_assert(size > 0 && ((const char *)data)[size - 1] == '\n');
}

void channel_close(channel *link G_GNUC_UNUSED)
{
}

void channel_catch_up(channel *link G_GNUC_UNUSED)
{
}

/* A shepherd frees nothing before it exits, so all inputs go to one step, of one task. */
static struct pmi *start_step(void)
{
    static struct task task;
    static struct step step = {.tasks = &task, .task_count = 1, .total_tasks = 1};
    arena *pool = step.pool = arena_new();
    Launch *launch = PB_NEW(pool, launch);
    PB_ADD(pool, launch, components, PB_NEW(pool, job_view));
    step.launch = launch;
    step.key = PB_NEW(pool, step_key);
    task.step = &step;
    return pmi_start(world_new(&step), NULL);
}

static void fuzz_pmi(struct fuzz_input input)
{
    static struct pmi *pmi;
    pmi = pmi ? pmi : start_step();
    size_t used = 0;
    for (size_t taken = 1; taken > 0 && used < input.bytes.len; used += taken)
        taken = read_message(client, input.bytes.data + used, input.bytes.len - used);
    g_assert(used <= input.bytes.len);
    pmi_finish_barrier(pmi, (ProtobufCBinaryData){input.bytes.len - used, input.bytes.data + used});
}

const struct fuzz_target fuzz_targets[] = {
    {"pmi",
     fuzz_pmi,
     {"cmd=init pmi_version=1\ncmd=get_maxes\ncmd=get_my_kvsname\ncmd=put key=a value=1\ncmd=barrier_in\nb 2",
      "cmd=get key=a\ncmd=get key=PMI_process_mapping\ncmd=get_appnum\ncmd=finalize\ncmd=abort exitcode=3\n"}},
    {0},
};
