/* The keys of slurmdbd.conf. */
#include "common/conf/dbd.h"

#include <inttypes.h>

#include "common/conf/conf.h"
#include "common/conf/setting.h"
#include "common/text/number.h"

enum {
    MAX_RETENTION = 12000
}; /* of any unit: a thousand years is as good as for ever */

/* "12", which is months, or "36hours", "30days" or "6months". */
SETTING_PARSER(parse_retention)
{
    static const char *const units[] = {"months", "days", "hours"};
    const char *unit = text;
    uint64_t count = 0;
    bool is_count = number_scan(&unit, &count) && count > 0 && count <= MAX_RETENTION;

    for (size_t i = 0; is_count && i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strncasecmp(unit, units[i], strlen(unit)) == 0) {
            *(const char **)field = arena_printf(pool, "%" PRIu64 " %s", count, units[i]);
            return true;
        }
    }
    *(const char **)field = NULL;
    return g_ascii_strcasecmp(text, "NONE") == 0 ||
           error_set(err, ERR__BAD_INPUT, "\"%s\" is not NONE, or from 1 to %d hours, days or months", text,
                     MAX_RETENTION);
}

SETTING_FORMATTER(format_retention)
{
    const char *interval = *(const char *const *)field;

    return g_strdup(interval ? interval : "NONE");
}

static const struct setting_type retention = {parse_retention, format_retention};

static const struct setting_word parameters[] = {{"PreserveCaseUser"}, {0}};

#define FIELD(member) offsetof(struct dbd_conf, member)

const struct setting dbd_settings[] = {
    {"StorageHost", &setting_text, FIELD(storage.host),
     .help = "PostgreSQL's host or the folder of its socket, or a list of a primary and its standbys; by default the "
             "local socket"},
    {"StoragePort", &setting_port, FIELD(storage.port), "5432", .help = "Its port"},
    {"StorageLoc", &setting_text, FIELD(storage.database), DEFAULT_DATABASE,
     .help = "A database that exists, in UTF-8"},
    {"StorageUser", &setting_text, FIELD(storage.user),
     .help = "A role that may create tables in it; by default the daemon's user"},
    {"StoragePass", &setting_text, FIELD(storage.password), .help = "Its password, if it needs one"},
    {"PurgeJobAfter", &retention, FIELD(retention.jobs),
     .help = "How long after their end jobs are kept: `36hours`, `30days`, `12` months, or `NONE` for ever"},
    {"PurgeStepAfter", &retention, FIELD(retention.steps), .help = "Likewise, for steps"},
    {"PurgeEventAfter", &retention, FIELD(retention.events), .help = "Likewise, for outages of nodes"},
    {"Parameters", &setting_options, FIELD(parameters), .words = parameters,
     .help = "With `PreserveCaseUser`, users' names are stored as typed and not in lower case"},
    {"PrivateData", &setting_choices, FIELD(private_data), .words = conf_private_flags,
     .help = "What reports hide for every cluster, besides what its own `PrivateData` hides"},
    {"SlurmUser", &setting_text, FIELD(slurm_user), "root", .help = "Whom the daemon runs as"},
    {"SiteName", &setting_name, FIELD(site_name), "local", .help = "As in the site's `slurm.conf`"},
    {"BusHost", &setting_text, FIELD(bus_host), "localhost", .help = "Likewise"},
    {"BusPort", &setting_port, FIELD(bus_port), "4222", .help = "Likewise"},
    {"BusLogins", &setting_text, FIELD(bus_logins), "/etc/slurm/bus", .help = "Likewise"},
    {0},
};

static void forbid_archive(findings *found, const char *key, const char *purged_after)
{
    if (purged_after)
        findings_make_unsafe(found, key, "records would be purged without an archive; remove it, or the Purge keys");
}

struct dbd_conf *dbd_conf_load(arena *pool, const char *path, findings *found, GError **err)
{
    struct dbd_conf *conf = ARENA_NEW(pool, struct dbd_conf, 1);
    const struct retention *kept = &conf->retention;

    if (!setting_read_file(dbd_settings, conf, pool, path, found, err))
        return NULL;
    const char *steps = kept->steps ? kept->steps : kept->jobs;
    forbid_archive(found, "ArchiveJobs", kept->jobs);
    forbid_archive(found, "ArchiveSteps", steps);
    forbid_archive(found, "ArchiveEvents", kept->events);
    forbid_archive(found, "ArchiveScript", steps ? steps : kept->events);
    return conf;
}

struct conf_pair *dbd_conf_list(const struct dbd_conf *conf, arena *pool)
{
    struct dbd_conf shown = *conf;

    shown.storage.password = conf->storage.password ? "(hidden)" : NULL;
    return setting_list(dbd_settings, &shown, pool);
}
