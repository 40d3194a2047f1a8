#include "cli/submit/payload.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/base/limits.h"
#include "common/base/pb.h"
#include "common/text/list.h"
#include "common/text/number.h"

/* Commas part the items, except within quotes, which are dropped. */
static void split_export(const char *export, GPtrArray *items)
{
    for (const char *at = export; at && *at; at += *at == ',') {
        GString *item = g_string_new(NULL);
        for (char quote = '\0'; *at && (quote || *at != ','); at++) {
            if (*at == quote)
                quote = '\0';
            else if (!quote && (*at == '"' || *at == '\'') && strchr(at + 1, *at))
                quote = *at;
            else
                g_string_append_c(item, *at);
        }
        g_ptr_array_add(items, g_string_free(item, false));
    }
}

/* A number is a descriptor that is already open. */
static bool read_export_file(const char *path, GPtrArray *items, GError **err)
{
    uint32_t descriptor;
    FILE *file =
        number_parse_u32(path, 0, INT32_MAX, &descriptor, NULL) ? fdopen((int)descriptor, "r") : fopen(path, "re");
    if (!file)
        return error_set_errno(err, "cannot open --export-file %s", path);
    g_autofree char *block = g_malloc0(MAX_ENVIRONMENT_BYTES + 2);
    const size_t size = fread(block, 1, MAX_ENVIRONMENT_BYTES + 1, file);
    const bool was_read = !ferror(file) || error_set_errno(err, "cannot read --export-file %s", path);
    fclose(file);
    if (!was_read)
        return false;
    if (size > MAX_ENVIRONMENT_BYTES)
        return error_set(err, ERR__TOO_LARGE, "--export-file %s is larger than the limit of %d bytes", path,
                         MAX_ENVIRONMENT_BYTES);
    for (const char *item = block; item < block + size; item += strlen(item) + 1) {
        if (*item && !strchr(item + 1, '='))
            return error_set(err, ERR__BAD_INPUT, "--export-file %s: \"%.100s\" is not NAME=VALUE", path, item);
        if (*item)
            g_ptr_array_add(items, g_strdup(item));
    }
    return true;
}

bool payload_exports_all(const char *export)
{
    return !export || !*export || list_contains_any_case(export, "ALL");
}

static void append_variable(GString *block, const char *variable)
{
    g_string_append_len(block, variable, (gssize)strlen(variable) + 1);
}

/* Those that --export names, then those that it assigns; "ALL,A=1" assigns A even if it is set. */
static GString *export_environment(const GPtrArray *items, bool all)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) assigned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH_ITEM (char, item, items) {
        if (strchr(item, '='))
            g_hash_table_insert(assigned, g_strndup(item, strcspn(item, "=")), item);
        else
            g_hash_table_add(named, item);
    }

    GString *block = g_string_new(NULL);
    for (char **variable = environ; *variable; variable++) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        bool wanted = all || g_str_has_prefix(name, "SLURM_") || g_hash_table_contains(named, name);
        if (wanted && !g_hash_table_contains(assigned, name))
            append_variable(block, *variable);
    }
    EACH_VALUE (const char, assignment, assigned)
        append_variable(block, assignment);
    return block;
}

static bool add_limits(Payload *payload, const char *propagate, arena *pool, GError **err)
{
    unsigned wanted = 0;
    if (!setting_choices.parse(&(struct setting){.words = launch_limit_words},
                               propagate && *propagate ? propagate : "ALL", &wanted, pool, NULL))
        return error_set(err, ERR__BAD_INPUT, "Invalid --propagate specification: \"%s\" is no list of limits",
                         propagate);
    for (int resource = 0; resource < RLIMIT_NLIMITS && !list_contains_any_case(propagate, "NONE"); resource++) {
        struct rlimit current;
        if (!(wanted & LIMIT_BIT(resource)))
            continue;
        if (getrlimit(resource, &current) != 0)
            return error_set_errno(err, "could not read the resource limits");
        ResourceLimit *limit = PB_NEW(pool, resource_limit);
        limit->resource = resource;
        limit->soft = current.rlim_cur;
        PB_ADD(pool, payload, limits, limit);
    }
    return true;
}

void payload_withhold_limits(Payload *payload, const struct job_options *options, const struct launch_conf *site)
{
    if (options->propagate)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < payload->n_limits; i++)
        if (site->propagated_limits & ~site->withheld_limits & LIMIT_BIT(payload->limits[i]->resource))
            payload->limits[kept++] = payload->limits[i];
    payload->n_limits = kept;
}

/* umask() tells it only by changing it, under any other thread of a program that uses the library. */
static uint32_t read_umask(void)
{
    g_autofree char *status = NULL;
    const char *line =
        g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, "\nUmask:") : NULL;
    return line ? strtoul(line + strlen("\nUmask:"), NULL, 8) : S_IRWXG | S_IRWXO;
}

Payload *payload_new(const struct job_options *options, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
    if (options->export_file && !read_export_file(options->export_file, items, err))
        return NULL;
    split_export(options->export, items);
    bool all = payload_exports_all(options->export) && (options->export || !options->export_file);
    g_autoptr(GString) environment = export_environment(items, all);
    if (environment->len > MAX_ENVIRONMENT_BYTES) {
        error_set(err, ERR__TOO_LARGE, "the environment takes %zu bytes, and the limit is %d", environment->len,
                  MAX_ENVIRONMENT_BYTES);
        return NULL;
    }
    Payload *payload = PB_NEW(pool, payload);
    uint8_t *bytes = arena_copy(pool, environment->str, environment->len);
    PB_SET(payload, environment, ((ProtobufCBinaryData){environment->len, bytes}));
    EACH_ITEM (const char, item, items)
        PB_ADD(pool, payload, named_variables, arena_adopt(pool, g_strndup(item, strcspn(item, "="))));
    PB_SET(payload, umask, read_umask());
    return add_limits(payload, options->propagate, pool, err) ? payload : NULL;
}
