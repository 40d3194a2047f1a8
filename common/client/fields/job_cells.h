/* Getters of jobs and steps that several tables of fields use, such as squeue's and scontrol's. */
#pragma once

#include "common/client/table/field.h"
#include "proto/step.pb-c.h"

/* Their rows are JobViews. */
struct cell job_cell_state(const void *row, const struct field_scope *scope);
struct cell job_cell_array_tasks(const void *row, const struct field_scope *scope); /* "4", or "2-9%2" */
struct cell job_cell_het_offset(const void *row, const struct field_scope *scope);
struct cell job_cell_het_ids(const void *row, const struct field_scope *scope);
struct cell job_cell_resources(const void *row, const struct field_scope *scope);     /* held, or else asked for */
struct cell job_cell_cpus_per_node(const void *row, const struct field_scope *scope); /* the fewest that do */
struct cell job_cell_sharing(const void *row, const struct field_scope *scope);
struct cell job_cell_input(const void *row, const struct field_scope *scope);
struct cell job_cell_output(const void *row, const struct field_scope *scope);
struct cell job_cell_error(const void *row, const struct field_scope *scope);

/* The federation member that took the job in. The context is a struct job_cell_context. */
struct cell job_cell_origin(const void *row, const struct field_scope *scope);

struct job_cell_context {
    struct client *link;
    bool raw_sizes;
    bool details;
};

/* The GRES list at the field's source, as "gres:gpu:2". For JobViews and StepViews. */
struct cell job_cell_gres(const void *row, const struct field_scope *scope);

/* Their rows are StepViews. */
struct cell step_cell_id(const void *row, const struct field_scope *scope); /* "12_3.batch" */
struct cell step_cell_state(const void *row, const struct field_scope *scope);

/* The sockets, cores and threads that a job asks of its nodes: "2:*:1". In pool. */
const char *job_geometry(const JobSpec *spec, arena *pool);
