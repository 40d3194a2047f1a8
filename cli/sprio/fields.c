#include "cli/sprio/fields.h"

#include <math.h>

#include "common/client/table/json.h"

enum {
    FACTOR_PLACES = 7,
    PRIORITY_PLACES = 14
};

static const JobPriority *job_of(const void *row)
{
    return ((const struct priority_row *)row)->job;
}

static const Factors *weights_of(const void *row)
{
    return ((const struct priority_row *)row)->weights;
}

static struct cell get_id(const void *row, const struct field_scope *scope)
{
    return job_of(row) ? cell_number(job_of(row)->id) : cell_text(scope->json ? NULL : "Weights");
}

static struct cell get_cluster(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(((const struct priority_row *)row)->cluster);
}

static struct cell get_partition(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(job_of(row) ? job_of(row)->partition : NULL);
}

static struct cell get_user(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(job_of(row) ? job_of(row)->user : NULL);
}

static struct cell get_priority(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return job_of(row) ? cell_number(job_of(row)->priority) : cell_none();
}

static struct cell get_normal_priority(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return job_of(row) ? cell_decimal(job_of(row)->priority / (double)UINT32_MAX, PRIORITY_PLACES) : cell_none();
}

static struct cell get_site(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_number(job_of(row) ? job_of(row)->site : 1);
}

static struct cell get_nice(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return job_of(row) ? cell_number(job_of(row)->nice) : cell_none();
}

/* A factor's letter is in upper case where it is shown weighted. */
static struct cell factor_cell(const struct field *field, double weight, const double *factor)
{
    if (!factor)
        return cell_number(llround(weight));
    return g_ascii_isupper(field->letter) ? cell_number(llround(weight * *factor))
                                          : cell_decimal(*factor, FACTOR_PLACES);
}

static struct cell get_factor(const void *row, const struct field_scope *scope)
{
    unsigned offset =
        protobuf_c_message_descriptor_get_field_by_name(&factors__descriptor, scope->field->source)->offset;
    return factor_cell(scope->field, G_STRUCT_MEMBER(double, weights_of(row), offset),
                       job_of(row) ? G_STRUCT_MEMBER_P(job_of(row)->factors, offset) : NULL);
}

static struct cell get_resources(const void *row, const struct field_scope *scope)
{
    const Factors *weights = weights_of(row);
    const Factors *factors = job_of(row) ? job_of(row)->factors : weights;
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *object = scope->json ? json_object() : NULL;

    for (size_t i = 0; i < MIN(factors->n_resources, weights->n_resources); i++) {
        if (factors->resources[i]->value == 0)
            continue;
        struct cell cell =
            factor_cell(scope->field, weights->resources[i]->value, job_of(row) ? &factors->resources[i]->value : NULL);
        if (object)
            json_object_set_new(object, factors->resources[i]->name, json_of_cell(scope->field, &cell));
        cell.places = 2;
        g_string_append_printf(text, "%s%s=", text->len ? "," : "", factors->resources[i]->name);
        cell_append(text, &cell, DURATION_SHORT, scope->now);
    }
    return object ? cell_json(object, scope->pool) : cell_text(arena_strdup(scope->pool, text->str));
}

const struct field sprio_fields[] = {
    {"JobID", "JOBID", 'i', .get = get_id},
    {"Cluster", "CLUSTER", 'c', .get = get_cluster},
    {"PartitionName", "PARTITION", 'r', .get = get_partition},
    {"User", "USER", 'u', .get = get_user},
    {"Priority", "PRIORITY", 'Y', .get = get_priority},
    {"PriorityFactor", "PRIORITY", 'y', .get = get_normal_priority},
    {"Site", "SITE", 'S', .get = get_site},
    {"Nice", "NICE", 'N', .get = get_nice},
    {"Age", "AGE", 'A', .get = get_factor, .source = "age"},
    {"AgeFactor", "AGE", 'a', .get = get_factor, .source = "age"},
    {"Assoc", "ASSOC", 'B', .get = get_factor, .source = "association"},
    {"AssocFactor", "ASSOC", 'b', .get = get_factor, .source = "association"},
    {"FairShare", "FAIRSHARE", 'F', .get = get_factor, .source = "fairshare", JSON("fairshare")},
    {"FairShareFactor", "FAIRSHARE", 'f', .get = get_factor, .source = "fairshare", JSON("fairshare_factor")},
    {"JobSize", "JOBSIZE", 'J', .get = get_factor, .source = "size"},
    {"JobSizeFactor", "JOBSIZE", 'j', .get = get_factor, .source = "size"},
    {"Partition", "PARTITION", 'P', .get = get_factor, .source = "partition"},
    {"PartitionFactor", "PARTITION", 'p', .get = get_factor, .source = "partition"},
    {"QOS", "QOS", 'Q', .get = get_factor, .source = "qos"},
    {"QOSFactor", "QOS", 'q', .get = get_factor, .source = "qos"},
    {"TRES", "TRES", 'T', .get = get_resources},
    {"TRESFactors", "TRES", 't', .get = get_resources},
    {0},
};
