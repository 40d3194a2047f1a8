/* PMI-1, which MPICH and its kin speak: lines of text over a socket that each task finds in PMI_FD. Ranks put values,
 * meet at a barrier, and then get each other's. */
#pragma once

#include "common/job/variables.h"
#include "noded/mpi/world.h"

#define PMI_ROUND "pmi"

struct pmi;

/* Gives each task its socket. Lives in the step's pool. */
struct pmi *pmi_start(struct world *world, GError **err);

/* In the task's own process. */
void pmi_add_variables(const struct pmi *pmi, const struct task *task, variables *environment);

void pmi_finish_barrier(struct pmi *pmi, ProtobufCBinaryData shares);
void pmi_note_exit(struct pmi *pmi, const struct task *task);
