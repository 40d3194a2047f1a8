/* Cells of jobs and steps that take more than reading one value. */
#include "common/client/fields/job_cells.h"

#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/client/client.h"
#include "common/job/pattern.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/policy/tres.h"
#include "common/text/list.h"

struct cell job_cell_state(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(job_view_state_name(row));
}

struct cell job_cell_array_tasks(const void *row, const struct field_scope *scope)
{
    const ArrayView *array = ((const JobView *)row)->array;

    if (!array)
        return cell_none();
    if (array->has_task)
        return cell_number(array->task);
    if (array->throttle && array->pending)
        return cell_text(arena_printf(scope->pool, "%s%%%u", array->pending, array->throttle));
    return cell_text(array->pending);
}

struct cell job_cell_het_offset(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobView *job = row;

    return job->has_het_id ? cell_number(job->component) : cell_none();
}

struct cell job_cell_het_ids(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;

    if (!job->has_het_id)
        return cell_none();
    return cell_text(arena_printf(scope->pool, "%u-%u", job->het_id, job->het_id + job->component_count - 1));
}

struct cell job_cell_resources(const void *row, const struct field_scope *scope)
{
    const JobView *job = row;
    const struct tres_list list = job->n_allocated ? TRES_LIST(job, allocated) : TRES_LIST(job, requested);

    return cell_text(arena_adopt(scope->pool, tres_format(list, TRES_QUEUE_ORDER)));
}

struct cell job_cell_cpus_per_node(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobSpec *spec = ((const JobView *)row)->spec;
    const int64_t for_tasks = (int64_t)PB_GET(spec, cpus_per_task, 1) * PB_GET(spec, tasks_per_node, 1);

    return cell_number(MAX(spec->min_cpus_per_node, for_tasks));
}

struct cell job_cell_sharing(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const JobSpec *spec = ((const JobView *)row)->spec;

    if (!spec || !spec->has_sharing)
        return cell_text("OK");
    if (spec->sharing == SHARING__EXCLUSIVE_USER)
        return cell_text("USER");
    return cell_text(spec->sharing == SHARING__EXCLUSIVE ? "NO" : "YES");
}

static struct cell batch_file(const JobView *job, char *(*path_of)(const JobView *job), arena *pool)
{
    return job->is_batch && job->spec ? cell_text(arena_adopt(pool, path_of(job))) : cell_none();
}

struct cell job_cell_input(const void *row, const struct field_scope *scope)
{
    return batch_file(row, pattern_job_input, scope->pool);
}

struct cell job_cell_output(const void *row, const struct field_scope *scope)
{
    return batch_file(row, pattern_job_output, scope->pool);
}

struct cell job_cell_error(const void *row, const struct field_scope *scope)
{
    return batch_file(row, pattern_job_error, scope->pool);
}

struct cell job_cell_origin(const void *row, const struct field_scope *scope)
{
    const struct job_cell_context *context = scope->context;
    const uint32_t id = ((const JobView *)row)->id;

    return cell_text(id >> JOB_ID_LOCAL_BITS ? client_origin(context->link, id, NULL) : NULL);
}

struct cell job_cell_gres(const void *row, const struct field_scope *scope)
{
    g_autoptr(GPtrArray) items = list_split(field_stored(row, scope->field->source, STORED_PLAIN).text);
    GString *text = g_string_new(NULL);

    EACH_ITEM (const char, item, items)
        g_string_append_printf(text, "%sgres:%s", text->len ? "," : "", item);
    return cell_text(arena_adopt(scope->pool, g_string_free(text, false)));
}

struct cell step_cell_id(const void *row, const struct field_scope *scope)
{
    return cell_text(job_id_format(job_id_of_step(row), scope->pool));
}

struct cell step_cell_state(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(job_state_name(((const StepView *)row)->state));
}

static const char *count_or_any(uint32_t count, arena *pool)
{
    return count ? arena_printf(pool, "%u", count) : "*";
}

const char *job_geometry(const JobSpec *spec, arena *pool)
{
    return arena_printf(pool, "%s:%s:%s", count_or_any(spec->min_sockets, pool),
                        count_or_any(spec->min_cores_per_socket, pool), count_or_any(spec->threads_per_core, pool));
}
