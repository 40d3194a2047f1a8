/* Matches the words of a command line to rows, without yet acting on them. */
#include "cli/option/option.h"

#include <stdlib.h>
#include <string.h>

#include "cli/option/help.h"
#include "common/text/suggestion.h"

struct scanner {
    const struct option_syntax *syntax;
    char **next;
    struct option_line *line;
    size_t operand_count;
    arena *pool;
};

enum match {
    MATCH_NONE,
    MATCH_PREFIX,
    MATCH_WHOLE,
};

/* How well a word matches the best of some names, which any of the separators part. */
static enum match match_names(const char *names, const char *separators, const char *word)
{
    enum match best = MATCH_NONE;
    size_t word_length = strlen(word);
    while (*names) {
        size_t length = strcspn(names, separators);
        if (word_length > 0 && word_length <= length && strncmp(names, word, word_length) == 0)
            best = MAX(best, word_length == length ? MATCH_WHOLE : MATCH_PREFIX);
        names += length + (names[length] != '\0');
    }
    return best;
}

static enum match match_lacking(const struct option_syntax *syntax, const char *word)
{
    return syntax->lacking ? match_names(syntax->lacking, ",/", word) : MATCH_NONE;
}

static void answer_if_built_in(const struct option_syntax *syntax, const char *word)
{
    if (syntax->never_exits)
        return;
    if (match_names("help", "", word))
        help_print(syntax);
    else if (match_names("usage", "", word))
        help_print_usage(syntax);
    else if (match_names("version", "", word))
        help_print_version();
    else
        return;
    exit(EXIT_SUCCESS);
}

static bool refuse_name(const struct option_syntax *syntax, const char *typed, const char *word, GError **err)
{
    g_autofree char *flag = g_strconcat("--", word, NULL);
    g_autoptr(GString) flags = g_string_new(syntax->never_exits ? "" : "--help,--usage,--version");
    EACH_OPTION (table, row, syntax)
        if (row->help)
            g_string_append_printf(flags, ",--%s", row->name);
    g_string_replace(flags, "|", ",--", 0);
    error_set(err, ERR__BAD_INPUT, "unrecognized option '--%s'", typed);
    return suggest(err, flag, flags->str);
}

static bool find_by_name(const struct option_syntax *syntax, const char *typed, struct option_given *found,
                         GError **err)
{
    g_autofree char *word = g_strndup(typed, strcspn(typed, "="));
    g_autoptr(GString) candidates = g_string_new(NULL);
    bool ambiguous = false;
    EACH_OPTION (table, row, syntax) {
        enum match match = match_names(row->name, "|", word);
        if (match == MATCH_WHOLE) {
            *found = (struct option_given){table, row};
            return true;
        }
        if (match == MATCH_NONE || (found->row && g_str_equal(found->row->name, row->name)))
            continue;
        ambiguous = found->row != NULL;
        *found = (struct option_given){table, row};
        g_string_append_printf(candidates, " '--%.*s'", option_name_length(row), row->name);
    }

    if (ambiguous)
        return error_set(err, ERR__BAD_INPUT, "option '--%s' is ambiguous; possibilities:%s", typed, candidates->str);
    enum match lacking = match_lacking(syntax, word);
    if (found->row && lacking != MATCH_WHOLE && match_names("help,usage,version", ",", word) != MATCH_WHOLE)
        return true;
    answer_if_built_in(syntax, word);
    if (lacking != MATCH_NONE)
        return error_set(err, ERR__UNSUPPORTED, "option '--%s' is not supported", word);
    return refuse_name(syntax, typed, word, err);
}

static bool find_by_letter(const struct option_syntax *syntax, char letter, struct option_given *found, GError **err)
{
    EACH_OPTION (table, row, syntax) {
        if (row->letter == letter) {
            *found = (struct option_given){table, row};
            return true;
        }
    }
    if (match_lacking(syntax, (char[]){letter, '\0'}) == MATCH_WHOLE)
        return error_set(err, ERR__UNSUPPORTED, "option '-%c' is not supported", letter);
    if (letter == 'h' || letter == 'V')
        answer_if_built_in(syntax, letter == 'h' ? "help" : "version");
    return error_set(err, ERR__BAD_INPUT, "invalid option -- '%c'", letter);
}

/* Records an option, with the next word as its value if it needs one and has none attached. */
static bool take(struct scanner *scanner, struct option_given given, const char *attached, GError **err)
{
    const struct option_row *row = given.row;
    if (attached && !row->value)
        return error_set(err, ERR__BAD_INPUT, "option '--%.*s' takes no value", option_name_length(row), row->name);

    given.value = attached;
    if (!attached && row->value && !option_value_is_optional(row)) {
        if (!*scanner->next)
            return error_set(err, ERR__BAD_INPUT, "option '--%.*s' requires an argument", option_name_length(row),
                             row->name);
        given.value = *scanner->next++;
    }
    struct option_line *line = scanner->line;
    line->given = arena_grow(scanner->pool, line->given, line->count, sizeof given);
    line->given[line->count++] = given;
    return true;
}

static bool scan_name(struct scanner *scanner, const char *word, GError **err)
{
    const char *end = strchrnul(word, '=');
    struct option_given given = {0};
    return find_by_name(scanner->syntax, word, &given, err) && take(scanner, given, *end ? end + 1 : NULL, err);
}

static bool scan_letters(struct scanner *scanner, const char *letters, GError **err)
{
    for (; *letters; letters++) {
        struct option_given given = {0};
        if (!find_by_letter(scanner->syntax, *letters, &given, err))
            return false;
        if (given.row->value)
            return take(scanner, given, letters[1] ? letters + 1 : NULL, err);
        if (!take(scanner, given, NULL, err))
            return false;
    }
    return true;
}

struct option_line *option_scan(const struct option_syntax *syntax, char **arguments, arena *pool, GError **err)
{
    struct scanner scanner = {syntax, arguments, ARENA_NEW(pool, struct option_line, 1), .pool = pool};
    scanner.line->operands = ARENA_NEW(pool, char *, g_strv_length(arguments) + 1);

    bool options_ended = false;
    while (*scanner.next) {
        char *word = *scanner.next++;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            scanner.line->operands[scanner.operand_count++] = word;
            options_ended |= syntax->options_first;
        } else if (g_str_equal(word, "--")) {
            options_ended = true;
        } else if (!(word[1] == '-' ? scan_name(&scanner, word + 2, err) : scan_letters(&scanner, word + 1, err))) {
            return NULL;
        }
    }
    return scanner.line;
}
