#include "common/job/traits.h"

#include <limits.h>

static const struct row {
    const char *field;
    unsigned traits;
    const char *privilege; /* if only an operator may submit it other than as zero: a string or a 32-bit number */
} rows[] = {
    {"name", SPEC_CAPTION | SPEC_VARIES_IN_LOT | SPEC_EDIT_ANY_TIME},
    {"owners_name", SPEC_CAPTION | SPEC_VARIES_IN_LOT},
    {"partition", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"account", SPEC_QUEUE_TERM | SPEC_EDIT_PENDING},
    {"qos", SPEC_QUEUE_TERM | SPEC_EDIT_PENDING},
    {"wckey", SPEC_EDIT_PENDING},
    {"comment", SPEC_CAPTION | SPEC_VARIES_IN_LOT | SPEC_EDIT_ANY_TIME},
    {"admin_comment", SPEC_EDIT_ANY_TIME | SPEC_EDIT_BY_OPERATOR, "an administrator's comment"},
    {"reservation", SPEC_QUEUE_TERM | SPEC_NARROWS_FIT | SPEC_EDIT_PENDING},
    {"time_limit", SPEC_QUEUE_TERM | SPEC_EDIT_ANY_TIME},
    {"time_min", SPEC_QUEUE_TERM | SPEC_EDIT_PENDING},
    {"begin_time", SPEC_EDIT_PENDING},
    {"deadline", SPEC_OWN_LANE | SPEC_EDIT_PENDING},
    {"min_nodes", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"max_nodes", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"tasks", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"tasks_per_node", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"tasks_per_socket", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"tasks_per_core", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"cpus_per_task", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"min_cpus_per_node", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"threads_per_core", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"min_sockets", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"min_cores_per_socket", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"mem_per_node", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"mem_per_cpu", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"mem_per_gpu", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"tmp_disk", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"features", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"gres_per_node", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"gres_per_job", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"gres_per_task", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"cpus_per_gpu", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"tasks_per_gpu", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"gpu_bind", SPEC_EDIT_PENDING},
    {"licenses", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"required_nodes", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"excluded_nodes", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"sharing", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"overcommit", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"distribution", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"contiguous", SPEC_SHAPE | SPEC_EDIT_PENDING},
    {"switches", SPEC_OWN_LANE | SPEC_NARROWS_FIT | SPEC_EDIT_PENDING},
    {"switch_wait", SPEC_EDIT_PENDING},
    {"nice", SPEC_EDIT_PENDING},
    {"priority", SPEC_SITE_GRANT | SPEC_EDIT_PENDING, "a priority"},
    {"site_factor", SPEC_SITE_GRANT | SPEC_EDIT_PENDING | SPEC_EDIT_BY_OPERATOR, "a site factor"},
    {"hold", 0},
    {"requeue", SPEC_EDIT_ANY_TIME},
    {"no_kill", SPEC_EDIT_ANY_TIME},
    {"dependency", SPEC_VARIES_IN_LOT | SPEC_EDIT_PENDING},
    {"kill_on_invalid_dependency", SPEC_EDIT_PENDING},
    {"array", 0},
    {"work_dir", SPEC_CAPTION | SPEC_VARIES_IN_LOT | SPEC_SITE_PATH | SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"work_dir_given", SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"submit_dir", SPEC_CAPTION | SPEC_VARIES_IN_LOT},
    {"submit_host", 0},
    {"command", SPEC_CAPTION | SPEC_VARIES_IN_LOT},
    {"submit_line", SPEC_CAPTION | SPEC_VARIES_IN_LOT},
    {"input", SPEC_CAPTION | SPEC_VARIES_IN_LOT | SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"output", SPEC_CAPTION | SPEC_VARIES_IN_LOT | SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"error", SPEC_CAPTION | SPEC_VARIES_IN_LOT | SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"append", SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"mail_user", SPEC_EDIT_ANY_TIME | SPEC_EDIT_BY_OWNER},
    {"mail_types", SPEC_EDIT_ANY_TIME | SPEC_EDIT_BY_OWNER},
    {"warning_signal", SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"warning_seconds", SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"warn_batch_only", SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
    {"clusters", SPEC_EDIT_PENDING},
    {"cluster_features", SPEC_EDIT_PENDING},
    {"burst_buffer", 0},
    {"site_variables", SPEC_EDIT_PENDING | SPEC_EDIT_BY_OWNER},
};
G_STATIC_ASSERT(G_N_ELEMENTS(rows) <= SPEC_MAX_FIELDS);

struct index {
    const struct row *by_field[SPEC_MAX_FIELDS]; /* in the descriptor's order */
    struct spec_fields by_trait[sizeof(unsigned) * CHAR_BIT];
};

static void *build_index(void *unused G_GNUC_UNUSED)
{
    static struct index index;
    for (const struct row *row = rows; row < rows + G_N_ELEMENTS(rows); row++)
        index.by_field[protobuf_c_message_descriptor_get_field_by_name(&job_spec__descriptor, row->field) -
                       job_spec__descriptor.fields] = row;
    for (size_t i = 0; i < job_spec__descriptor.n_fields; i++)
        for (size_t bit = 0; bit < G_N_ELEMENTS(index.by_trait); bit++)
            if (index.by_field[i]->traits >> bit & 1)
                index.by_trait[bit].items[index.by_trait[bit].count++] = &job_spec__descriptor.fields[i];
    return &index;
}

static const struct index *get_index(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, build_index, NULL);
}

const struct spec_fields *spec_fields_with(enum spec_trait trait)
{
    return &get_index()->by_trait[__builtin_ctz(trait)];
}

unsigned spec_field_traits(const ProtobufCFieldDescriptor *field)
{
    return get_index()->by_field[field - job_spec__descriptor.fields]->traits;
}

unsigned spec_traits(const JobSpec *spec)
{
    const struct index *index = get_index();
    unsigned traits = 0;
    for (size_t i = 0; i < job_spec__descriptor.n_fields; i++)
        if (pb_is_set(spec, &job_spec__descriptor.fields[i]))
            traits |= index->by_field[i]->traits;
    return traits;
}

void spec_copy_fields(JobSpec *to, const JobSpec *from, enum spec_trait trait)
{
    const struct spec_fields *fields = spec_fields_with(trait);
    for (size_t i = 0; i < fields->count; i++)
        pb_copy_field(to, from, fields->items[i]);
}

void spec_clear_fields(JobSpec *spec, enum spec_trait trait)
{
    static const JobSpec unset = JOB_SPEC__INIT;
    spec_copy_fields(spec, &unset, trait);
}

GBytes *spec_pack_fields(const JobSpec *spec, enum spec_trait trait)
{
    JobSpec some = JOB_SPEC__INIT;
    spec_copy_fields(&some, spec, trait);
    return pb_pack(&some);
}

const char *spec_owners_name(const JobSpec *spec)
{
    return spec->owners_name ? spec->owners_name : spec->name;
}

const char *spec_find_privilege(const JobSpec *spec)
{
    const struct index *index = get_index();
    for (size_t i = 0; i < job_spec__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &job_spec__descriptor.fields[i];
        if (index->by_field[i]->privilege && pb_is_set(spec, field) &&
            (field->type == PROTOBUF_C_TYPE_STRING || G_STRUCT_MEMBER(uint32_t, spec, field->offset)))
            return index->by_field[i]->privilege;
    }
    return spec->nice < 0 ? "a negative nice value" : NULL;
}
