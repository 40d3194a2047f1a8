/* A step as one MPI_COMM_WORLD, whether its ranks use PMI-1 or PMIx. It tracks which ranks have called MPI_Init and
 * MPI_Finalize, and aborts the step if some would wait for ever for one that has died. */
#pragma once

#include "noded/step/step.h"

enum {
    /* What the ranks of one node may publish. */
    WORLD_MAX_SHARE_BYTES = 16 << 20
};

enum rank_state {
    RANK_OUTSIDE, /* it has not called MPI_Init, and may not be an MPI program at all */
    RANK_JOINED,
    RANK_FINALISED,
};

struct world {
    struct step *step;
    GPtrArray *parts;       /* NodeShare: one for each node of each component */
    enum rank_state *state; /* by local id */
    size_t joined;
    const struct task *ended_outside; /* one that has ended outside */
    bool aborted;
};

/* Lives in the step's pool. */
struct world *world_new(struct step *step);

/* The same on every node, and a secret from other users. Each purpose gives another. In the step's pool. */
const char *world_name(const struct world *world, const char *purpose);

/* Does nothing if the rank is not on this node. */
void world_set_rank_state(struct world *world, uint32_t rank, enum rank_state state);
void world_note_exit(struct world *world, const struct task *task);

/* Gives this node's share to the next round of that protocol. srun answers with the shares of all. */
void world_gather(const struct world *world, const char *protocol, ProtobufCBinaryData share);

/* Has srun kill the whole step and exit with that code. The reason may be NULL. */
void world_abort(struct world *world, uint32_t code, const char *reason);

/* Aborts, because of a task that has ended while others need it. */
void world_abort_for(struct world *world, const struct task *task);
