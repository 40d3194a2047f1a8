/* What a job has free on each of its nodes for one more step. */
#pragma once

#include "cluster/request/step/demand.h"

struct room {
    const NodeShare *held; /* by the job */
    NodeShare *free;       /* the part of that which other steps have not claimed */
};

/* A room for each of the placement's nodes, in pool, as if no step were running. */
struct room *rooms_new(const Placement *placement, arena *pool);

/* Takes out what the job's running steps have claimed in that component. */
void rooms_deduct_steps(struct room *rooms, const struct job *job, size_t component);

/* Takes out one step's share. */
void room_deduct(struct room *room, const NodeShare *taken, const StepSpec *spec);

/* How many of the step's tasks fit. */
uint32_t room_capacity(const struct room *room, const struct demand *demand);

/* Says why that many do not. Returns false. */
bool room_explain_shortage(const struct room *room, const struct demand *demand, uint32_t tasks, GError **err);

/* How much of a generic resource is free, together with the CPUs and memory that must go with it. */
uint64_t room_gres(const struct room *room, const struct demand *demand, const struct gres_need *need);

/* The step's share, without ranks, in pool. spread is its part of a resource that is counted over the step. */
NodeShare *room_take(struct room *room, const struct demand *demand, uint32_t tasks, uint64_t spread, arena *pool);
