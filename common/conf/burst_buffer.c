#include "common/conf/burst_buffer.h"

#include "common/conf/conf.h"
#include "common/text/list.h"
#include "common/text/size.h"

const struct setting_word buffer_type_words[] = {
    {"burst_buffer/none", BUFFERS_NONE},
    {"burst_buffer/datawarp", BUFFERS_DATAWARP},
    {0},
};

static const struct setting_word flag_words[] = {
    {"EnablePersistent", BUFFERS_ENABLE_PERSISTENT},
    {"DisablePersistent"},
    {"PrivateData", BUFFERS_PRIVATE_DATA},
    {0},
};

SETTING_PARSER(parse_size)
{
    return size_parse_storage(text, field, err);
}

SETTING_FORMATTER(format_size)
{
    return size_format_megabytes(*(const uint64_t *)field);
}

static const struct setting_type size_type = {parse_size, format_size};

#define FIELD(member) offsetof(struct buffer_conf, member)

const struct setting buffer_settings[] = {
    {"Directory", &setting_text, FIELD(directory), .help = "Holds the buffers, on a file system that all nodes share"},
    {"Capacity", &size_type, FIELD(capacity), .help = "How much of it may be given out, such as `200TB`"},
    {"Granularity", &size_type, FIELD(granularity), "1M", .help = "Requests are rounded up to a multiple of this"},
    {"DefaultPool", &setting_text, FIELD(pool), .help = "The one name that `pool=` may give"},
    {"Nodes", &setting_text, FIELD(nodes), "ALL", .help = "The nodes that copy and delete files"},
    {"AllowUsers", &setting_text, FIELD(allow_users), .help = "Only these names or uids may ask for buffers"},
    {"DenyUsers", &setting_text, FIELD(deny_users), .help = "These may not"},
    {"Flags", &setting_choices, FIELD(flags), NULL, flag_words,
     .help = "Let everyone create persistent buffers, and not operators alone; show users only their own buffers"},
    {"StageInTimeout", &setting_positive, FIELD(stage_in_timeout), "86400", .unit = "sec",
     .help = "The longest that a job's `stage_in` lines may take"},
    {"StageOutTimeout", &setting_positive, FIELD(stage_out_timeout), "86400", .unit = "sec",
     .help = "Likewise for `stage_out`"},
    {"OtherTimeout", &setting_positive, FIELD(other_timeout), "300", .unit = "sec",
     .help = "And for deleting a job's buffer"},
    {0},
};

static bool finish(struct conf *conf, GError **err)
{
    struct buffer_conf *buffers = &conf->buffers;

    if (!g_path_is_absolute(buffers->directory))
        return error_set(err, ERR__BAD_INPUT, "Directory \"%s\" is not a whole path", buffers->directory);
    if (buffers->capacity == 0 || buffers->granularity == 0)
        return error_set(err, ERR__BAD_INPUT, "Capacity and Granularity must be above zero");
    if (buffers->allow_users && buffers->deny_users)
        return error_set(err, ERR__BAD_INPUT, "AllowUsers and DenyUsers cannot both be given");
    buffers->staging_nodes = conf_select_nodes(conf, buffers->nodes, err);
    return buffers->staging_nodes &&
           (!bitmap_is_empty(buffers->staging_nodes) || error_set(err, ERR__BAD_INPUT, "Nodes names none"));
}

bool buffer_conf_load(struct conf *conf, GError **err)
{
    if (conf->buffers.type == BUFFERS_NONE)
        return true;
    const char *path = conf_companion(conf, "burst_buffer.conf", conf->pool);
    if (path && !setting_read_file(buffer_settings, &conf->buffers, conf->pool, path, conf->findings, err))
        return false;
    if (conf->buffers.directory)
        return finish(conf, err) || error_prefix(err, "%s", path);
    findings_add(conf->findings, FINDING_UNUSED, &(struct conf_line){conf->path},
                 "BurstBufferType is not used without a Directory in burst_buffer.conf, so jobs that ask for a buffer "
                 "are refused");
    return true;
}

static bool lists_user(const char *list, const char *user, uint32_t uid)
{
    g_autofree char *with_commas = g_strdelimit(g_strdup(list), ":", ',');
    g_autofree char *number = g_strdup_printf("%u", uid);

    return list_contains(with_commas, user) || list_contains(with_commas, number);
}

bool buffer_conf_admits(const struct buffer_conf *buffers, const char *user, uint32_t uid)
{
    return buffers->allow_users ? lists_user(buffers->allow_users, user, uid)
                                : !buffers->deny_users || !lists_user(buffers->deny_users, user, uid);
}
