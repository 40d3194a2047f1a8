#include "cli/manual/completion.h"

#include <string.h>

#include "cli/option/help.h"
#include "common/job/state.h"

struct words {
    GTree *by_place; /* GStrings of words with blanks between them, by what comes before them */
    arena *pool;
};

/* Takes words that blanks or commas part, and passes over those that are there already. */
static void offer(const struct words *all, const char *place, const char *list)
{
    GString *offered = g_tree_lookup(all->by_place, place);
    g_auto(GStrv) words = g_strsplit_set(list, " ,", -1);

    if (!offered) {
        offered = g_string_new(" ");
        g_tree_insert(all->by_place, (void *)place, offered);
    }
    for (char **word = words; *word; word++)
        if (**word && !strstr(offered->str, arena_printf(all->pool, " %s ", *word)))
            g_string_append_printf(offered, "%s ", *word);
}

static const char *after(const struct words *all, const char *place, const char *word)
{
    return arena_printf(all->pool, "%s %s", place, word);
}

static void offer_options(const struct words *all, const char *command, const struct option_syntax *syntax)
{
    const char *options = after(all, command, "--");

    EACH_OPTION (table, row, syntax) {
        if (!help_lists(syntax, row))
            continue;
        const char *name = arena_printf(all->pool, "--%.*s", option_name_length(row), row->name);

        offer(all, options, row->value && !option_value_is_optional(row) ? arena_printf(all->pool, "%s=", name) : name);
        if (row->value)
            offer(all, after(all, command, name), arena_printf(all->pool, "%s %s", name + 2, row->value));
        if (row->value && row->letter)
            offer(all, arena_printf(all->pool, "%s -%c", command, row->letter), after(all, name + 2, row->value));
    }
    offer(all, options, "--help --usage --version");
}

/* Of "JobId=IDS", that is "JobId=". NULL for "KEY=VALUE", which stands for the form's keys. */
static const char *word_of(const char *token, arena *pool)
{
    const char *equals = strchr(token, '=');

    if (!equals)
        return token;
    return token + strspn(token, G_CSET_A_2_Z) == equals ? NULL
                                                         : arena_printf(pool, "%.*s=", (int)(equals - token), token);
}

/* The words that a usage opens with lead on from one another, and the rest may follow them in any order. Returns the
 * place after the former. */
static const char *offer_usage(const struct words *all, const char *place, const char *usage)
{
    g_auto(GStrv) tokens = g_strsplit(usage, " ", -1);
    bool leads_on = true;

    for (char **token = tokens; *token; token++) {
        g_auto(GStrv) choices = g_strsplit_set(*token, "[]|,.:_+", -1);

        leads_on &= !strpbrk(*token, "[|.") && strpbrk(*token, G_CSET_a_2_z) != NULL;
        if (leads_on) {
            offer(all, place, word_of(*token, all->pool));
            place = after(all, place, word_of(*token, all->pool));
        }
        for (char **choice = choices; *choice && !leads_on; choice++)
            if (word_of(*choice, all->pool))
                offer(all, place, word_of(*choice, all->pool));
    }
    offer(all, place, "");
    return place;
}

static void offer_command(const struct words *all, const struct command *command)
{
    const struct vocabulary *words = vocabulary_of(command->syntax, all->pool);
    const char *name = command->name;

    offer(all, "skerry", name);
    offer_options(all, name, command->syntax);
    offer_usage(all, name, command->syntax->operands && !words->n_forms ? command->syntax->operands : "");
    for (const struct form *form = words->forms; form < words->forms + words->n_forms; form++) {
        const char *place = offer_usage(all, name, form->usage);

        if (form->keys)
            offer(all, place, form->keys);
        if (form->syntax)
            offer_options(all, place, form->syntax);
    }
    for (size_t i = 0; i < words->n_field_lists; i++)
        offer(all, after(all, name, "@fields"), fields_list(words->field_lists[i].fields, all->pool));
    if (command->syntax->options_first && !words->n_forms)
        offer(all, after(all, name, "@program"), "yes");
    if (words->states)
        offer(all, after(all, name, "@states"), words->states);
}

static void offer_entities(const struct words *all, const struct manual_inputs *inputs)
{
    for (const struct dbd_row *row = inputs_dbd_table(inputs, "entities"); row->term; row++) {
        offer(all, "@entities", row->term);
        offer(all, after(all, "@entities", row->term), row->text);
    }
    for (const struct dbd_row *row = inputs_dbd_table(inputs, "listing switches"); row->term; row++)
        offer(all, "@switches", row->term);
}

static gboolean write_place(void *place, void *offered, void *script)
{
    g_autofree char *words = g_strstrip(g_string_free(offered, false));
    g_autofree char *key = g_shell_quote(place);
    g_autofree char *value = g_shell_quote(words);

    g_string_append_printf(script, "    [%s]=%s\n", key, value);
    return false;
}

void completion_write(GString *script, const struct manual_inputs *inputs)
{
    g_autoptr(GTree) by_place = g_tree_new((GCompareFunc)strcmp);
    const struct words all = {by_place, inputs->pool};

    for (const struct command *command = inputs->commands; command->name; command++)
        if (command->syntax)
            offer_command(&all, command);
    offer(&all, "skerry --", "--help --usage --version");
    offer(&all, "@states", job_state_names(inputs->pool));
    offer_entities(&all, inputs);

    g_string_append(script, "\n_skerry_words=(\n");
    g_tree_foreach(by_place, write_place, script);
    g_string_append(script, ")\n\ncomplete -F _skerry skerry");
    for (const struct command *command = inputs->commands; command->name; command++)
        if (command->kind == LINKED)
            g_string_append_printf(script, " %s", command->name);
    g_string_append_c(script, '\n');
}
