#include "common/conf/upkeep.h"

#include "common/conf/conf.h"
#include "common/text/list.h"

const struct setting_word upkeep_check_words[] = {
    {"ANY", CHECK_ANY_STATE},
    {"IDLE", CHECK_IDLE | CHECK_DRAINED_IDLE},
    {"NONDRAINED_IDLE", CHECK_IDLE},
    {"MIXED", CHECK_MIXED},
    {"ALLOC", CHECK_ALLOCATED},
    {"CYCLE", CHECK_IN_TURN},
    {0},
};

const struct setting_word upkeep_return_words[] = {
    {"0", RETURN_NEVER}, {"1", RETURN_AFTER_SILENCE}, {"2", RETURN_AFTER_RESTART}, {0}};

const struct setting_word upkeep_node_options[] = {{"config_overrides"}, {0}};

const struct setting_word upkeep_reconfigure_words[] = {
    {"KeepPartInfo", KEEP_PARTITION_EDITS}, {"KeepPartState", KEEP_PARTITION_STATES}, {0}};

/* What a running daemon has built its identity, connections and files on. */
static const char keys_read_once[] = "ClusterName,SiteName,SlurmUser,BusHost,BusPort,BusLogins,StateSaveLocation,"
                                     "SlurmdSpoolDir,EmulateNodes";

static bool check_unchanged(const struct setting *row, const struct conf *running, const struct conf *fresh,
                            GError **err)
{
    g_autofree char *before = row->type->format(row, (const char *)running + row->offset);
    g_autofree char *after = row->type->format(row, (const char *)fresh + row->offset);
    return g_str_equal(before, after) ||
           error_set(err, ERR__BAD_INPUT, "%s: %s cannot change from %s to %s without a restart", fresh->path, row->key,
                     before, after);
}

struct conf *conf_reload(const struct conf *running, GError **err)
{
    g_autoptr(slurm_conf) fresh = conf_load(running->path, err);
    if (!fresh || !conf_check_safe(fresh, err))
        return NULL;
    for (const struct setting *row = conf_settings; row->key; row++)
        if (list_contains(keys_read_once, row->key) && !check_unchanged(row, running, fresh, err))
            return NULL;
    return g_steal_pointer(&fresh);
}

uint32_t conf_hello_seconds(const struct conf *conf)
{
    enum {
        LEAST_SECONDS = 2,
        HELLOS_PER_SECOND = 1000,
    };
    uint32_t seconds = conf->nodes->len / HELLOS_PER_SECOND;
    return MAX(conf->node_timeout ? MIN(seconds, conf->node_timeout / 3) : seconds, LEAST_SECONDS);
}
