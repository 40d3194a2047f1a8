#include "cli/submit/job_values.h"

#include <string.h>
#include <time.h>

#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/base/pb.h"
#include "common/job/distribution.h"
#include "common/job/gpu_bind.h"
#include "common/text/duration.h"
#include "common/text/hostlist.h"
#include "common/text/lines.h"
#include "common/text/list.h"
#include "common/text/signals.h"
#include "common/text/size.h"
#include "common/text/timestamp.h"
#include "proto/job.pb-c.h"

enum {
    DEFAULT_NICE = 100,
    MAX_NICE = INT32_MAX - 2,
    DEFAULT_WARNING_SECONDS = 60,
    MAX_NODE_FILE_BYTES = 16 << 20,
};

/* Raises the has_ flag of the row's field. Returns true. */
static bool mark_given(const struct option_use *use)
{
    for (unsigned i = 0; i < job_spec__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &job_spec__descriptor.fields[i];
        if (field->offset == use->row->offset)
            G_STRUCT_MEMBER(protobuf_c_boolean, use->target, field->quantifier_offset) = true;
    }
    return true;
}

static bool set_truth(const struct option_use *use, bool truth)
{
    *(protobuf_c_boolean *)use->field = truth;
    return mark_given(use);
}

bool job_set_true(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    return set_truth(use, true);
}

bool job_set_false(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    return set_truth(use, false);
}

bool job_set_yes_or_no(const struct option_use *use, GError **err)
{
    bool yes = list_contains_any_case("yes,y,1", use->value);
    if (!yes && !list_contains_any_case("no,n,0", use->value))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is neither yes nor no", use->value);
    return set_truth(use, yes);
}

static bool parse_count(const struct option_use *use, const char *text, uint32_t *count, GError **err)
{
    uint64_t value = 0;
    if (strchr(text, '.') || !size_parse_count(text, &value, NULL) || value < 1 || value > INT32_MAX)
        return error_set(err, ERR__BAD_INPUT, "Invalid numeric value \"%s\" for --%.*s: it takes a whole number from 1",
                         use->value, option_name_length(use->row), use->row->name);
    *count = (uint32_t)value;
    return true;
}

bool job_set_count(const struct option_use *use, GError **err)
{
    return parse_count(use, use->value, use->field, err) && mark_given(use);
}

bool job_set_minutes(const struct option_use *use, GError **err)
{
    uint32_t *minutes = use->field;
    if (!duration_parse_minutes(use->value, minutes, err))
        return false;
    if (*minutes == 0)
        *minutes = NO_TIME_LIMIT;
    return mark_given(use);
}

bool job_set_moment(const struct option_use *use, GError **err)
{
    return timestamp_parse(use->value, time(NULL), TIMESTAMP_FUTURE, use->field, err) && mark_given(use);
}

bool job_set_megabytes(const struct option_use *use, GError **err)
{
    if (strchr(use->value, '.'))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a whole number: use a smaller unit", use->value);
    return size_parse_megabytes(use->value, use->field, err) && mark_given(use);
}

bool job_set_memory(const struct option_use *use, GError **err)
{
    JobSpec *spec = use->target;
    spec->has_mem_per_node = spec->has_mem_per_cpu = spec->has_mem_per_gpu = false;
    spec->mem_per_node = spec->mem_per_cpu = spec->mem_per_gpu = 0;
    return job_set_megabytes(use, err);
}

/* Names part at commas and white space, and "#" starts a comment. */
static const char *read_host_file(const char *path, arena *pool, GError **err)
{
    g_autofree char *text = lines_read_file(path, MAX_NODE_FILE_BYTES, err);
    if (!text)
        return NULL;
    for (char *comment = text; (comment = strchr(comment, '#'));)
        memset(comment, ' ', strcspn(comment, "\n"));
    g_autoptr(GPtrArray) names = hostlist_expand(text, err);
    return names ? arena_adopt(pool, hostlist_fold(names)) : NULL;
}

bool job_set_node_file(const struct option_use *use, GError **err)
{
    const char **hosts = use->field;
    *hosts = read_host_file(use->value, use->pool, err);
    return *hosts != NULL;
}

bool job_set_from_file(const struct option_use *use, GError **err)
{
    char *text = lines_read_file(use->value, MAX_SPEC_BYTES, err);
    *(const char **)use->field = text ? arena_adopt(use->pool, text) : NULL;
    return text != NULL;
}

bool job_set_hosts(const struct option_use *use, GError **err)
{
    if (strchr(use->value, '/'))
        return job_set_node_file(use, err);
    g_autoptr(GPtrArray) names = hostlist_expand(use->value, err);
    return names && option_text(use, err);
}

/* "2" or "a100:2,v100:1" becomes "gpu:2" or "gpu:a100:2,gpu:v100:1". */
bool job_set_gpus(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) items = list_split(use->value);
    g_autoptr(GString) gres = g_string_new(NULL);
    EACH_ITEM (const char, item, items)
        g_string_append_printf(gres, "%s%s%s", gres->len ? "," : "",
                               g_str_has_prefix(item, "gpu:") ? "" : "gpu:", item);
    *(const char **)use->field = arena_strdup(use->pool, gres->str);
    return true;
}

bool job_set_nodes(const struct option_use *use, GError **err)
{
    JobSpec *spec = use->target;
    const char *dash = strchrnul(use->value, '-');
    g_autofree char *fewest = g_strndup(use->value, dash - use->value);
    if (!parse_count(use, fewest, &spec->min_nodes, err) ||
        !parse_count(use, *dash ? dash + 1 : fewest, &spec->max_nodes, err))
        return false;
    spec->has_min_nodes = spec->has_max_nodes = true;
    return spec->min_nodes <= spec->max_nodes ||
           error_set(err, ERR__BAD_INPUT, "the range \"%s\" runs backwards", use->value);
}

bool job_set_exclusive(const struct option_use *use, GError **err)
{
    bool by_user = use->value && g_ascii_strcasecmp(use->value, "user") == 0;
    if (use->value && !by_user && !list_contains_any_case("exclusive,1", use->value))
        return error_set(err, ERR__BAD_INPUT, "it takes \"user\" or nothing, not \"%s\"", use->value);
    PB_SET((JobSpec *)use->target, sharing, by_user ? SHARING__EXCLUSIVE_USER : SHARING__EXCLUSIVE);
    return true;
}

bool job_set_oversubscribe(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    PB_SET((JobSpec *)use->target, sharing, SHARING__OVERSUBSCRIBE);
    return true;
}

bool job_set_switches(const struct option_use *use, GError **err)
{
    JobSpec *spec = use->target;
    g_auto(GStrv) parts = g_strsplit(use->value, "@", 2);
    spec->has_switches = number_parse_u32(parts[0] ? parts[0] : "", 1, INT32_MAX, &spec->switches, err);
    spec->has_switch_wait = spec->has_switches && parts[1];
    return spec->has_switches && (!parts[1] || duration_parse_seconds(parts[1], &spec->switch_wait, err));
}

bool job_set_geometry(const struct option_use *use, GError **err)
{
    JobSpec *spec = use->target;
    uint32_t *const counts[] = {&spec->min_sockets, &spec->min_cores_per_socket, &spec->threads_per_core};
    g_auto(GStrv) parts = g_strsplit(use->value, ":", G_N_ELEMENTS(counts));
    for (size_t i = 0; i < G_N_ELEMENTS(counts) && parts[i]; i++)
        if (!g_str_equal(parts[i], "*") && !parse_count(use, parts[i], counts[i], err))
            return false;
    spec->has_min_sockets = spec->min_sockets > 0;
    spec->has_min_cores_per_socket = spec->min_cores_per_socket > 0;
    spec->has_threads_per_core = spec->threads_per_core > 0;
    return true;
}

bool job_set_hint(const struct option_use *use, GError **err)
{
    static const char hints[] = "multithread,nomultithread,compute_bound,memory_bound";
    if (!list_contains_any_case(hints, use->value))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is none of %s", use->value, hints);
    JobSpec *spec = use->target;
    spec->has_threads_per_core = g_ascii_strcasecmp(use->value, "multithread") != 0;
    spec->threads_per_core = spec->has_threads_per_core;
    return true;
}

bool job_set_gres_flags(const struct option_use *use, GError **err)
{
    return g_ascii_strcasecmp(use->value, "disable-binding") == 0 ||
           error_set(err, ERR__UNSUPPORTED, "\"%s\" is not supported: GPUs are never tied to certain cores",
                     use->value);
}

bool job_set_distribution(const struct option_use *use, GError **err)
{
    struct distribution distribution;
    return distribution_parse(use->value, &distribution, err) && option_text(use, err);
}

bool job_set_nice(const struct option_use *use, GError **err)
{
    int64_t nice = DEFAULT_NICE;
    if (use->value && !number_parse_i64(use->value, -MAX_NICE, MAX_NICE, &nice, err))
        return false;
    PB_SET((JobSpec *)use->target, nice, (int32_t)nice);
    return true;
}

bool job_set_priority(const struct option_use *use, GError **err)
{
    uint32_t priority = UINT32_MAX - 2;
    if (g_ascii_strcasecmp(use->value, "top") != 0 && !number_parse_u32(use->value, 0, priority, &priority, err))
        return false;
    PB_SET((JobSpec *)use->target, priority, priority);
    return true;
}

bool job_set_open_mode(const struct option_use *use, GError **err)
{
    bool append = list_contains_any_case("append,a", use->value);
    if (!append && !list_contains_any_case("truncate,t", use->value))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is neither append nor truncate", use->value);
    return set_truth(use, append);
}

bool job_set_gpu_bind(const struct option_use *use, GError **err)
{
    g_auto(gpu_binding) bind = {0};
    return gpu_bind_parse(use->value, &bind, err) && option_text(use, err);
}

/* Uses add up. The result is in the order of the known types, with ALL spelt out. */
bool job_set_mail_types(const struct option_use *use, GError **err)
{
    static const char known[] = "INVALID_DEPEND,BEGIN,END,FAIL,REQUEUE,STAGE_OUT,TIME_LIMIT,TIME_LIMIT_90,"
                                "TIME_LIMIT_80,TIME_LIMIT_50,ARRAY_TASKS";
    static const char all[] = "INVALID_DEPEND,BEGIN,END,FAIL,REQUEUE,STAGE_OUT";
    const char **types = use->field;

    g_autoptr(GPtrArray) given = list_split(use->value);
    EACH_ITEM (const char, type, given)
        if (!list_contains_any_case(known, type) && !list_contains_any_case("ALL,NONE", type))
            return error_set(err, ERR__BAD_INPUT, "\"%s\" is none of NONE,ALL,%s", type, known);

    g_autoptr(GPtrArray) candidates = list_split(list_contains_any_case(use->value, "NONE") ? NULL : known);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    EACH_ITEM (char, type, candidates)
        if (list_contains(*types, type) || list_contains_any_case(use->value, type) ||
            (list_contains_any_case(use->value, "ALL") && list_contains(all, type)))
            g_ptr_array_add(wanted, type);
    *types = arena_adopt(use->pool, list_join(wanted));
    return true;
}

/* [B:]SIGNAL[@SECONDS] */
bool job_set_warning(const struct option_use *use, GError **err)
{
    JobSpec *spec = use->target;
    bool batch_only = g_ascii_strncasecmp(use->value, "B:", 2) == 0;
    const char *start = use->value + (batch_only ? 2 : 0);
    if (strchr(start, ':'))
        return error_set(err, ERR__UNSUPPORTED, "only B: may come before the signal in \"%s\"", use->value);

    const char *at = strchrnul(start, '@');
    g_autofree char *name = g_strndup(start, at - start);
    PB_SET(spec, warn_batch_only, batch_only);
    PB_SET(spec, warning_seconds, DEFAULT_WARNING_SECONDS);
    spec->has_warning_signal = true;
    return signal_parse(name, &spec->warning_signal, err) &&
           (!*at || number_parse_u32(at + 1, 0, UINT16_MAX, &spec->warning_seconds, err));
}
