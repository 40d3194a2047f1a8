/* The cluster as a whole: its settings and its licences. */
#include "cli/scontrol/actions.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "cli/command/reconfigure.h"
#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/client/fields/setting.h"
#include "common/client/table/json.h"
#include "common/conf/conf.h"
#include "common/text/abbreviation.h"
#include "common/text/printable.h"
#include "common/text/timestamp.h"

static bool print_config_json(const Settings *config, const char *wanted)
{
    json_t *object = json_object();

    for (size_t i = 0; i < config->n_settings; i++) {
        const Setting *setting = config->settings[i];
        const struct cell cell = setting_cell(setting_find(conf_settings, setting->name), setting->value);

        if (!wanted || g_ascii_strcasecmp(wanted, setting->name) == 0)
            json_object_set_new(object, setting->name, json_of_cell(&(struct field){0}, &cell));
    }
    json_print_document("config", object);
    return true;
}

bool scontrol_show_config(struct session *session, char **words, GError **err)
{
    const Settings *config =
        session_check_words(words, 1, err) ? session_call(session, VERB__CONFIG_LIST, NULL, err) : NULL;

    if (!config)
        return false;
    if (session->json)
        return print_config_json(config, *words);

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

static uint64_t count_free(const LicenseView *license)
{
    return license->total - MIN(license->used, license->total);
}

static struct cell get_free(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_number((int64_t)count_free(row));
}

static const struct field license_fields[] = {
    {"LicenseName", STORED("name"), JSON("LicenseName")},
    {"Total", STORED("total"), JSON("Total")},
    {"Used", STORED("used"), JSON("Used")},
    {"Free", .get = get_free, JSON("Free")},
    {"Reserved", JSON_OR("Reserved", "0")},
    {"Remote", JSON_OR("Remote", "false")},
    {0},
};

bool scontrol_show_licenses(struct session *session, char **words, GError **err)
{
    const LicensePage *page =
        session_check_words(words, 1, err) ? session_call(session, VERB__LICENSE_LIST, NULL, err) : NULL;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();

    if (!page)
        return false;
    for (size_t i = 0; i < page->n_licenses; i++) {
        if (!*words || g_str_equal(*words, page->licenses[i]->name))
            g_ptr_array_add(rows, page->licenses[i]);
    }
    if (!rows->len && *words)
        return error_set(err, ERR__NOT_FOUND, "License %s not found", *words);
    if (session->json)
        return session_print(session, "licenses", license_fields, rows, err);

    /* These records are laid out unlike all others. */
    EACH_ITEM (const LicenseView, license, rows)
        printf("LicenseName=%s%sTotal=%" PRIu64 " Used=%" PRIu64 " Free=%" PRIu64 " Reserved=0 Remote=no\n",
               license->name, session->one_liners ? " " : "\n    ", license->total, license->used, count_free(license));
    return rows->len || session_print_line(session, "No licenses configured in Slurm.");
}

bool scontrol_reconfigure(struct session *session, char **words, GError **err)
{
    struct source to = {0};

    return session_check_words(words, 0, err) && session_connect(session, &to, err) &&
           reconfigure_cluster(to.link, to.cluster, err);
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
