/* The cluster as a whole: whether its controller answers, its settings and its licences. */
#include "cli/scontrol/actions.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "common/text/printable.h"
#include "common/text/timestamp.h"

/* The host of a controller that is down is the one that it was last heard from. */
static const char *last_known_host(struct source from)
{
    const Directory *directory = client_directory(from.link, NULL);

    for (size_t i = 0; directory && i < directory->n_clusters; i++) {
        const ClusterEntry *entry = directory->clusters[i];

        if (g_str_equal(entry->name, from.cluster) && entry->beacon && entry->beacon->host)
            return entry->beacon->host;
    }
    return from.cluster;
}

/* It asks once: a monitor wants to hear of an outage, not to wait it out. */
bool scontrol_ping(struct session *session, char **words, GError **err)
{
    struct source to = {0};

    if (!session_check_words(words, 0, err) || !session_connect(session, &to, err))
        return false;

    g_autoptr(client) link = client_open(err);

    if (!link)
        return false;
    client_set_patience(link, 0);
    to.link = link;

    const ClusterBeacon *beacon = client_call(link, to.pool, (struct call){VERB__PING, to.cluster}, err);
    g_autofree char *host = printable_copy(beacon && beacon->host ? beacon->host : last_known_host(to));

    printf("Slurmctld(primary) at %s is %s\n", host, beacon ? "UP" : "DOWN");
    return beacon != NULL;
}

bool scontrol_show_config(struct session *session, char **words, GError **err)
{
    const Settings *config =
        session_check_words(words, 1, err) ? session_call(session, VERB__CONFIG_LIST, NULL, err) : NULL;

    if (!config)
        return false;

    g_autofree char *now = timestamp_format(time(NULL), time(NULL));

    printf("Configuration data as of %s\n", now);
    for (size_t i = 0; i < config->n_settings; i++) {
        const Setting *setting = config->settings[i];
        g_autofree char *value = printable_copy(setting->value ? setting->value : "(null)");

        if (!*words || g_ascii_strcasecmp(*words, setting->name) == 0)
            printf("%-23s = %s\n", setting->name, value);
    }
    putchar('\n');
    return scontrol_ping(session, (char *[]){NULL}, err);
}

bool scontrol_show_licenses(struct session *session, char **words, GError **err)
{
    const LicensePage *page =
        session_check_words(words, 1, err) ? session_call(session, VERB__LICENSE_LIST, NULL, err) : NULL;
    bool found = false;

    if (!page)
        return false;
    for (size_t i = 0; i < page->n_licenses; i++) {
        const LicenseView *license = page->licenses[i];

        if (*words && !g_str_equal(*words, license->name))
            continue;
        printf("LicenseName=%s%sTotal=%" PRIu64 " Used=%" PRIu64 " Free=%" PRIu64 " Reserved=0 Remote=no\n",
               license->name, session->one_liners ? " " : "\n    ", license->total, license->used,
               license->total - MIN(license->used, license->total));
        found = true;
    }
    if (!found && *words)
        return error_set(err, ERR__NOT_FOUND, "License %s not found", *words);
    return found || session_say(session, "No licenses configured in Slurm.");
}
