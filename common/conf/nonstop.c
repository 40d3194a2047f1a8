#include "common/conf/nonstop.h"

#include <string.h>

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/list.h"
#include "common/text/number.h"

enum {
    MAX_MINUTES = 65533
};

SETTING_PARSER(parse_spares)
{
    g_autoptr(GPtrArray) pairs = list_split(text);
    struct spare_counts spares = {.items = ARENA_NEW(pool, struct spare_count, pairs->len)};

    EACH_ITEM (const char, pair, pairs) {
        char *count = arena_strdup(pool, pair);
        struct spare_count *item = &spares.items[spares.count++];

        item->partition = strsep(&count, ":");
        if (!count || !*item->partition)
            return error_set(err, ERR__BAD_INPUT, "expected PARTITION:COUNT, not \"%.60s\"", pair);
        if (!number_parse_u32(count, 0, INT32_MAX, &item->nodes, err))
            return false;
    }
    *(struct spare_counts *)field = spares;
    return true;
}

SETTING_FORMATTER(format_spares)
{
    const struct spare_counts *spares = field;
    GString *text = g_string_new(spares->count ? "" : "(null)");

    for (size_t i = 0; i < spares->count; i++)
        g_string_append_printf(text, "%s%s:%u", i ? "," : "", spares->items[i].partition, spares->items[i].nodes);
    return g_string_free(text, false);
}

SETTING_PARSER(parse_minutes)
{
    return number_parse_u32(text, 0, MAX_MINUTES, field, err);
}

SETTING_FORMATTER(format_minutes)
{
    return g_strdup_printf("%u", *(const uint32_t *)field);
}

SETTING_PARSER(parse_address)
{
    return error_set(err, ERR__UNSUPPORTED, "%.60s is not needed, because snonstop goes through fedd", text);
}

SETTING_FORMATTER(format_address)
{
    return NULL;
}

static const struct setting_type spares_type = {parse_spares, format_spares};
static const struct setting_type minutes_type = {parse_minutes, format_minutes};
static const struct setting_type address_type = {parse_address, format_address};

#define FIELD(member) offsetof(struct nonstop_conf, member)

const struct setting nonstop_settings[] = {
    {"BackupAddr", &address_type, .help = "Not needed: `snonstop` goes through fedd"},
    {"ControlAddr", &address_type, .help = "Likewise"},
    {"Debug", &setting_number, FIELD(debug), .help = "Above 0, the controller logs what becomes of each lost node"},
    {"HotSpareCount", &spares_type, FIELD(hot_spares),
     .help = "Idle nodes that each partition keeps from the queue: `batch:6,gpu:1`"},
    {"MaxSpareNodeCount", &setting_limit, FIELD(max_replacements), "UNLIMITED", .alias = "MaxSpareNodesCount",
     .help = "Nodes that one job may replace, over all its runs"},
    {"Port", &address_type, .help = "Not needed"},
    {"TimeLimitDelay", &minutes_type, FIELD(delay_minutes), .unit = "min",
     .help = "The most minutes that waiting for a replacement earns"},
    {"TimeLimitDrop", &minutes_type, FIELD(drop_minutes), .unit = "min",
     .help = "Minutes earned for each node dropped"},
    {"TimeLimitExtend", &minutes_type, FIELD(extend_minutes), .unit = "min",
     .help = "Minutes earned for each node replaced"},
    {"UserDrainAllow", &setting_text, FIELD(drain_allow),
     .help = "The users who may drain nodes, or `ALL`; operators always may"},
    {"UserDrainDeny", &setting_text, FIELD(drain_deny), .help = "Those who may not; if it is set, everyone else may"},
    {0},
};

static bool apply_line(const struct conf_line *line, void *context, GError **err G_GNUC_UNUSED)
{
    struct conf *conf = context;

    setting_apply_line(nonstop_settings, &conf->nonstop, conf->pool, line, conf->findings);
    return true;
}

bool nonstop_conf_load(struct conf *conf, const char *text, GError **err)
{
    g_autofree char *folder = g_path_get_dirname(conf->path);
    g_autofree char *path = g_build_filename(folder, "nonstop.conf", NULL);
    const struct reader reader = {apply_line, conf};
    const struct spare_counts *spares = &conf->nonstop.hot_spares;

    setting_set_defaults(nonstop_settings, &conf->nonstop, conf->pool);
    if (!text && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!(text ? reader_read_text(&reader, path, text, err) : reader_read_file(&reader, path, err)))
        return false;
    for (const struct spare_count *item = spares->items; item && item < spares->items + spares->count; item++)
        if (!conf_find_partition(conf, item->partition))
            findings_add(conf->findings, FINDING_UNUSED, &(struct conf_line){path},
                         "HotSpareCount: there is no partition \"%s\"", item->partition);
    return true;
}

static bool lists_user(const char *list, const char *user, uint32_t uid)
{
    g_autofree char *number = g_strdup_printf("%u", uid);

    return (user && list_contains(list, user)) || list_contains(list, number) || list_contains_any_case(list, "ALL");
}

bool nonstop_conf_lets_drain(const struct nonstop_conf *nonstop, const char *user, uint32_t uid)
{
    return nonstop->drain_deny ? !lists_user(nonstop->drain_deny, user, uid)
                               : lists_user(nonstop->drain_allow, user, uid);
}
