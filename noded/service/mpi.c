#include "noded/service/mpi.h"

#include "noded/mpi/pmi.h"
#include "noded/mpi/pmix_listener.h"

struct servers {
    struct world *world;
    struct pmi *pmi;
    struct pmix_listener *pmix;
};

static bool is_wanted(const struct step *step)
{
    return g_strcmp0(step->stream->mpi, "none") != 0;
}

static void *start(struct step *step, GError **err)
{
    struct servers *servers = ARENA_NEW(step->pool, struct servers, 1);
    servers->world = world_new(step);
    servers->pmi = pmi_start(servers->world, err);
    servers->pmix = servers->pmi ? pmix_listener_open(servers->world, err) : NULL;
    return servers->pmix ? servers : NULL;
}

static void add_variables(const void *state, const struct task *task, variables *environment)
{
    const struct servers *servers = state;
    pmi_add_variables(servers->pmi, task, environment);
    pmix_listener_add_variables(servers->pmix, task, environment);
}

static void receive(void *state, const Frame *frame)
{
    const struct servers *servers = state;
    if (frame->gather && g_str_equal(frame->gather->round, PMI_ROUND))
        pmi_finish_barrier(servers->pmi, frame->gather->data);
    else if (frame->gather)
        pmix_listener_finish_fence(servers->pmix, frame->gather->data);
}

static void stop(void *state)
{
    pmix_listener_close(((struct servers *)state)->pmix);
}

static void note_exit(void *state, const struct task *task)
{
    const struct servers *servers = state;
    pmi_note_exit(servers->pmi, task);
    pmix_listener_catch_up(servers->pmix);
    world_note_exit(servers->world, task);
}

const struct service mpi_service = {is_wanted, start, add_variables, receive, .stop = stop, .note_exit = note_exit};

static void forget_outer_servers(variables *environment)
{
    static const char *const names[] = {"PMI_FD",          "PMI_RANK",           "PMI_SIZE",
                                        "PMIX_NAMESPACE",  "PMIX_RANK",          PMIX_ADDRESS_VARIABLES,
                                        "PMIX_GDS_MODULE", "PMIX_SECURITY_MODE", PMIX_FOLDER_VARIABLE};
    bool is_nested = variables_get(environment, "PMIX_NAMESPACE") != NULL;
    for (size_t i = 0; is_nested && i < G_N_ELEMENTS(names); i++)
        variables_set(environment, names[i], NULL);
}

void mpi_prepare_variables(const struct step *step, variables *environment)
{
    forget_outer_servers(environment);
    /* mpirun's daemons, which it starts with --mpi=none, would give the same segments to every node of this host. */
    if (step->machine->conf->emulate_nodes && step->view && !is_wanted(step) &&
        !variables_get(environment, "OMPI_MCA_btl"))
        variables_set(environment, "OMPI_MCA_btl", "self,tcp");
}
