/* PMIx, which Open MPI speaks. Its server takes tens of milliseconds to start, and nothing tells beforehand whether a
 * task will need it. So tasks are pointed to a socket that merely listens, and the first connection starts skerry-pmix.
 */
#pragma once

#include "common/job/variables.h"
#include "noded/mpi/world.h"

#define PMIX_ROUND "pmix"
#define PMIX_SERVER_NAME "skerry-pmix"
#define PMIX_ADDRESS_VARIABLES \
    "PMIX_SERVER_URI41", "PMIX_SERVER_URI4", "PMIX_SERVER_URI3", "PMIX_SERVER_URI21", "PMIX_SERVER_URI2"
#define PMIX_FOLDER_VARIABLE "OMPI_MCA_btl_vader_backing_directory"

/* skerry-pmix's descriptors, after the standard ones. */
enum {
    PMIX_SHEPHERD_DESCRIPTOR = STANDARD_STREAMS,
    PMIX_LISTENER_DESCRIPTOR,
};

struct pmix_listener;

/* Lives in the step's pool. */
struct pmix_listener *pmix_listener_open(struct world *world, GError **err);
void pmix_listener_add_variables(const struct pmix_listener *pmix, const struct task *task, variables *environment);
void pmix_listener_finish_fence(struct pmix_listener *pmix, ProtobufCBinaryData shares);

/* Takes in what skerry-pmix has said so far. */
void pmix_listener_catch_up(struct pmix_listener *pmix);

/* skerry-pmix, if it was started, then clears up and exits. */
void pmix_listener_close(struct pmix_listener *pmix);
