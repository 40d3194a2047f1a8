/* The cluster as a whole: its settings and its licences. */
#include "cli/scontrol/actions.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "common/text/abbreviation.h"
#include "common/text/printable.h"
#include "common/text/timestamp.h"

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

bool scontrol_reconfigure(struct session *session, char **words, GError **err)
{
    return session_check_words(words, 0, err) && session_call(session, VERB__RECONFIGURE, NULL, err);
}

bool scontrol_shutdown(struct session *session, char **words, GError **err)
{
    Shutdown order = SHUTDOWN__INIT;

    if (*words && !keyword_matches(*words, "slurmc*tld|co*ntroller"))
        return error_set(err, ERR__BAD_INPUT, "invalid shutdown argument: \"%s\" is not \"controller\"", *words);
    PB_SET(&order, controller, true);
    PB_SET(&order, nodes, !*words);
    return session_check_words(words, 1, err) && session_call(session, VERB__SHUTDOWN, &order, err);
}
