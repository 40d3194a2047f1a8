#include "noded/mpi/world.h"

#include <sys/wait.h>

#include "common/stream/stream.h"
#include "noded/io/console.h"

enum {
    NAME_DIGITS = 32,
    SIGNAL_STATUS_BASE = 128
};

struct world *world_new(struct step *step)
{
    struct world *world = ARENA_NEW(step->pool, struct world, 1);
    *world = (struct world){step, g_ptr_array_new(), ARENA_NEW(step->pool, enum rank_state, step->task_count)};
    for (size_t i = 0; i < step->launch->n_steps; i++)
        for (size_t j = 0; j < step->launch->steps[i]->n_shares; j++)
            g_ptr_array_add(world->parts, step->launch->steps[i]->shares[j]);
    return world;
}

const char *world_name(const struct world *world, const char *purpose)
{
    ProtobufCBinaryData key = world->step->stream->endpoint->key;
    g_autofree char *digest = g_compute_hmac_for_string(G_CHECKSUM_SHA256, key.data, key.len, purpose, -1);
    return arena_printf(world->step->pool, "skerry-%.*s", NAME_DIGITS, digest);
}

void world_gather(const struct world *world, const char *protocol, ProtobufCBinaryData share)
{
    stream *srun = console_srun(world->step);
    Gather gather = {PROTOBUF_C_MESSAGE_INIT(&gather__descriptor), protocol, share};
    if (srun)
        STREAM_SEND(srun, .gather = &gather);
}

void world_abort(struct world *world, uint32_t code, const char *reason)
{
    stream *srun = console_srun(world->step);
    if (!srun || world->aborted || step_must_end(world->step))
        return;
    world->aborted = true;
    if (reason)
        console_notify(world->step, reason);
    STREAM_SEND(srun, .has_abort = true, .abort = code);
}

void world_abort_for(struct world *world, const struct task *task)
{
    int status = task->process.status;
    g_autofree char *reason =
        g_strdup_printf("task %u has ended without calling %s, and the others cannot go on without it", task->rank,
                        world->state[task->local_id] == RANK_OUTSIDE ? "MPI_Init" : "MPI_Finalize");
    bool was_killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL; /* most often by srun, after an abort */
    world_abort(world, WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : MAX(WEXITSTATUS(status), 1),
                was_killed ? NULL : reason);
}

void world_set_rank_state(struct world *world, uint32_t rank, enum rank_state state)
{
    for (size_t i = 0; i < world->step->task_count; i++) {
        if (world->step->tasks[i].rank != rank)
            continue;
        world->joined += (state == RANK_JOINED) - (world->state[i] == RANK_JOINED);
        world->state[i] = state;
    }
    if (world->ended_outside && world->joined > 0)
        world_abort_for(world, world->ended_outside);
}

/* Many programs leave out MPI_Finalize, so a rank that does and succeeds is let be. */
void world_note_exit(struct world *world, const struct task *task)
{
    enum rank_state state = world->state[task->local_id];
    if (state == RANK_OUTSIDE)
        world->ended_outside = task;
    bool is_missed = state == RANK_OUTSIDE ? world->joined > 0 : state == RANK_JOINED && task->process.status != 0;
    if (is_missed && world->step->total_tasks > 1)
        world_abort_for(world, task);
}
