/* The tables that a written page may ask for. */
#include "cli/manual/inserts.h"

#include <string.h>

#include "cli/manual/markup.h"
#include "common/auth/peers.h"
#include "common/conf/cgroup.h"
#include "common/conf/conf.h"
#include "common/conf/gres.h"

#define INSERT "; insert "

static const struct {
    const char *name;
    const struct setting *settings;
} key_tables[] = {
    {"cluster keys", conf_settings},  {"scheduler parameters", scheduler_parameters},
    {"node keys", node_settings},     {"partition keys", partition_settings},
    {"cgroup keys", cgroup_settings}, {"gres keys", device_settings},
    {"switch keys", switch_settings}, {"nonstop keys", nonstop_settings},
    {"peer keys", peer_settings},     {"burst buffer keys", buffer_settings},
};

static void add_key(GString *page, const char *key, const char *help)
{
    markup_text(g_string_append_c(page, '*'), key);
    markup_markdown(g_string_append(page, "*\n\t"), help);
    g_string_append(page, "\n\n");
}

static void add_settings(GString *page, const struct setting *settings, arena *pool)
{
    for (const struct setting *row = settings; row->key; row++)
        add_key(page, row->key, setting_explain(row, pool));
}

static void add_commands(GString *page, const struct manual_inputs *inputs)
{
    for (const struct command *command = inputs->commands; command->name; command++) {
        g_autofree char *name = command_title(command, "-");

        markup_markdown(page, arena_printf(inputs->pool, "`%s`(1)", name));
        markup_text(g_string_append(page, "\n\t"), command->summary);
        g_string_append(page, "\n\n");
    }
}

/* GLib lists a program's options as "  -f, --conf=FILE     Read this file". */
static bool add_daemon_options(GString *page, const struct manual_inputs *inputs, const char *daemon, GError **err)
{
    char **lines = inputs_run_program(inputs, daemon, "--help", err);

    for (char **line = lines; line && *line; line++) {
        char *gap = g_str_has_prefix(*line, "  -") ? strstr(g_strchug(*line), "  ") : NULL;

        if (!gap)
            continue;
        *gap = '\0';
        markup_entry(page, *line, g_strchug(gap + 1));
    }
    return lines != NULL;
}

static bool add_table(GString *page, const struct manual_inputs *inputs, const char *what, GError **err)
{
    const size_t before = page->len;

    for (size_t i = 0; i < G_N_ELEMENTS(key_tables); i++)
        if (g_str_equal(what, key_tables[i].name))
            add_settings(page, key_tables[i].settings, inputs->pool);
    for (const struct dbd_row *row = inputs_dbd_table(inputs, what); row->term; row++)
        add_key(page, row->term, row->text);
    if (g_str_equal(what, "commands"))
        add_commands(page, inputs);
    return page->len > before || error_set(err, ERR__BAD_INPUT, "there is no table \"%s\" to insert", what);
}

bool inserts_expand(GString *page, const struct manual_inputs *inputs, const char *name, const char *text, GError **err)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line; line++) {
        const char *what = g_str_has_prefix(*line, INSERT) ? *line + strlen(INSERT) : NULL;

        if (!what)
            g_string_append_printf(page, "%s\n", *line);
        else if (!(g_str_equal(what, "options") ? add_daemon_options(page, inputs, name, err)
                                                : add_table(page, inputs, what, err)))
            return false;
    }
    return true;
}
