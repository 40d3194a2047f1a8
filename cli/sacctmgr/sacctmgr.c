/* sacctmgr: runs the command on its command line, or those on its standard input. It only splits words and prints:
 * dbd knows the entities and their attributes. */
#include <stdlib.h>
#include <string.h>

#include "cli/command/command.h"
#include "cli/command/prompt.h"
#include "cli/option/help.h"
#include "cli/sacctmgr/session.h"
#include "common/text/suggestion.h"

#define FIELD(member) offsetof(struct sacctmgr, member)

static const struct option_row option_rows[] = {
    {"associations", 's', NULL, option_flag, FIELD(with_associations), "list associations too, as WithAssoc does"},
    {"immediate", 'i', NULL, option_flag, FIELD(immediate), "make changes without asking"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON, for show"},
    {"noheader", 'n', NULL, option_flag, FIELD(no_header), "print no header"},
    {"parsable", 'p', NULL, option_flag, FIELD(parsable), "end each cell with |"},
    {"parsable2", 'P', NULL, option_flag, FIELD(parsable2), "put | between cells"},
    {"quiet", 'Q', NULL, option_flag, FIELD(quiet), "do not report the changes made"},
    {"readonly", 'r', NULL, option_flag, FIELD(read_only), "refuse to make changes"},
    {"verbose", 'v', NULL, option_clear_flag, FIELD(quiet), "report them, as is the default"},
    {0},
};

static const struct form forms[] = {
    {"show ENTITY [CONDITION...]", "list them; any field may be a condition", "Format="},
    {"add ENTITY NAME[,NAME...] [KEY=VALUE...]", "add those that are missing"},
    {"modify ENTITY [where] [NAME] [CONDITION...] set KEY=VALUE...", "change those that meet the conditions"},
    {"delete ENTITY [where] [NAME] [CONDITION...]", "delete them; their history stays"},
    {"credit allocation NAME hours=N reason=TEXT", "give it more hours, or take some away"},
    {"credit allocation [NAME] job=ID [cluster=NAME] reason=TEXT", "give back what a job drew"},
    {"transfer allocation NAME to=NAME hours=N reason=TEXT", "move hours to another"},
    {"dump CLUSTER [file=FILE]", "write a cluster's accounts, users and limits to a file"},
    {"load FILE [cluster=NAME] [clean]", "apply such a file, or a spreadsheet of shares and hours"},
    {"roll [START]", "make the daily sums of usage again"},
};

static void describe(struct vocabulary *words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        vocabulary_add_form(words, forms[i]);
}

const struct option_syntax sacctmgr_syntax = {
    .operands = "[COMMAND]",
    .summary = "Show and change accounts, users, limits, QOS, clusters and federations.",
    .tables = {{option_rows}},
    .lacking = "yaml",
    .epilogue =
        "Entities: account, allocation, association, cluster, coordinator, federation, qos, tres, user, wckey;\n"
        "and, only to show, configuration, credit, event, problem, transaction.\n"
        "Keywords may be cut short. Lists take += and -=, and -1 clears a limit.",
    .describe = describe,
};

bool sacctmgr_is(const char *word, const char *keyword)
{
    return g_ascii_strcasecmp(word, keyword) == 0;
}

static const char *unquoted(arena *pool, const char *text)
{
    const size_t length = text ? strlen(text) : 0;

    if (length < 2 || !strchr("'\"", *text) || text[length - 1] != *text)
        return text;
    return arena_printf(pool, "%.*s", (int)length - 2, text + 1);
}

Term *sacctmgr_term(const struct sacctmgr *session, const char *word)
{
    const struct keyword_pair pair = keyword_split(word, session->pool);
    Term *term = PB_NEW(session->pool, term);

    term->name = unquoted(session->pool, pair.key);
    term->value = unquoted(session->pool, pair.value);
    if (pair.value)
        PB_SET(term, form,
               pair.change == '+'   ? TERM__FORM__ADD
               : pair.change == '-' ? TERM__FORM__REMOVE
                                    : TERM__FORM__EQUAL);
    return term;
}

static const struct verb {
    const char *names;
    sacctmgr_command *run;
    bool changes;
} verbs[] = {
    {"ad*d|cr*eate", sacctmgr_add, true},
    {"m*odify|u*pdate", sacctmgr_modify, true},
    {"de*lete|rem*ove", sacctmgr_delete, true},
    {"cred*it", sacctmgr_credit, true},
    {"tr*ansfer", sacctmgr_transfer, true},
    {"lo*ad", sacctmgr_load, true},
    {"ro*llup", sacctmgr_roll, true},
    {"sho*w|li*st", sacctmgr_show},
    {"du*mp", sacctmgr_dump},
};

static bool refuse_verb(const char *word, GError **err)
{
    g_autoptr(arena) pool = arena_new();

    error_set(err, ERR__BAD_INPUT, "invalid keyword: %s", word);
    return suggest(err, word, arena_printf(pool, "%s,list,create,update,remove", KEYWORD_LIST(verbs, "", pool)));
}

/* The commands that are about sacctmgr itself. */
static bool run_own(struct sacctmgr *session, const char *word, GError **err)
{
    if (keyword_matches(word, "ex*it|quit*"))
        session->has_quit = true;
    else if (keyword_matches(word, "quie*t|verb*ose"))
        session->quiet = keyword_matches(word, "quiet");
    else if (keyword_matches(word, "as*sociations"))
        session->with_associations = true;
    else if (keyword_matches(word, "h*elp"))
        help_print(&sacctmgr_syntax);
    else if (keyword_matches(word, "vers*ion"))
        help_print_version();
    else if (keyword_matches(word, "ar*chive|cl*ear|rec*onfigure|shu*tdown"))
        return error_set(err, ERR__UNSUPPORTED, "the command \"%s\" is not supported", word);
    else
        return refuse_verb(word, err);
    return true;
}

static bool run_command(void *context, char **words, arena *pool, GError **err)
{
    struct sacctmgr *session = context;
    const struct verb *verb = KEYWORD_FIND(words[0], verbs);

    if (!verb)
        return run_own(session, words[0], err);
    if (verb->changes && session->read_only)
        return error_set(err, ERR__BAD_INPUT, "cannot %s anything with --readonly", words[0]);
    if (!session->link)
        session->link = command_open_client(err);
    session->pool = pool;
    return session->link && verb->run(session, words + 1, err);
}

int sacctmgr_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sacctmgr session = {0};
    char **words = option_parse(&sacctmgr_syntax, arguments, &session, pool, err);
    const bool succeeded = words && (*words ? run_command(&session, words, pool, err)
                                            : prompt_run(run_command, &session, &session.has_quit));

    g_clear_pointer(&session.link, client_close);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
