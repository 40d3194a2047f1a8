#include "noded/service/service.h"

#include "common/base/each.h"
#include "noded/service/mpi.h"
#include "noded/service/x11.h"

static const struct service *const services[] = {
    &mpi_service,
    &x11_service,
};

struct running {
    const struct service *service;
    void *state;
};

bool services_start(struct step *step, GError **err)
{
    for (size_t i = 0; step->view && i < G_N_ELEMENTS(services); i++) {
        if (!services[i]->is_wanted(step))
            continue;
        struct running running = {services[i], services[i]->start(step, err)};
        if (!running.state)
            return false;
        g_ptr_array_add(step->services, arena_copy(step->pool, &running, sizeof running));
    }
    return true;
}

void services_add_variables(const struct task *task, variables *environment)
{
    mpi_prepare_variables(task->step, environment);
    EACH_ITEM (struct running, running, task->step->services)
        if (running->service->add_variables)
            running->service->add_variables(running->state, task, environment);
}

void services_receive(const struct step *step, const Frame *frame)
{
    EACH_ITEM (struct running, running, step->services)
        if (running->service->receive)
            running->service->receive(running->state, frame);
}

void services_resume(const struct step *step)
{
    EACH_ITEM (struct running, running, step->services)
        if (running->service->resume)
            running->service->resume(running->state);
}

void services_note_exit(const struct task *task)
{
    EACH_ITEM (struct running, running, task->step->services)
        if (running->service->note_exit)
            running->service->note_exit(running->state, task);
}

void services_stop(struct step *step)
{
    EACH_ITEM (struct running, running, step->services)
        if (running->service->stop)
            running->service->stop(running->state);
    g_ptr_array_set_size(step->services, 0);
}
