#include "cluster/feature/burst_buffer/directives.h"

#include <string.h>

#include "common/text/lines.h"
#include "common/text/list.h"
#include "common/text/size.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"
#define OWN_VARIABLE "DW_JOB_STRIPED"
#define NAMED_VARIABLE "DW_PERSISTENT_STRIPED_"

enum {
    MAX_LINES = 256,
    MAX_TEXT_BYTES = 64 << 10,
    MAX_NAME_LENGTH = 64,
};

struct line {
    struct directives *all;
    arena *pool;
    char **pairs; /* KEY=VALUE */
};

static const char *value_of(const struct line *line, const char *key)
{
    const char *value = NULL;
    for (char **pair = line->pairs; *pair; pair++)
        if (g_ascii_strncasecmp(*pair, key, strlen(key)) == 0 && (*pair)[strlen(key)] == '=')
            value = *pair + strlen(key) + 1;
    return arena_strdup(line->pool, value);
}

static const char *require(const struct line *line, const char *key, GError **err)
{
    const char *value = value_of(line, key);
    if (!value || !*value)
        error_set(err, ERR__BAD_INPUT, "it needs %s=", key);
    return value && *value ? value : NULL;
}

static bool check_choice(const struct line *line, const char *key, const char *choices, GError **err)
{
    const char *value = value_of(line, key);
    return !value || list_contains_any_case(choices, value) ||
           error_set(err, ERR__BAD_INPUT, "%s=%s is not supported: there is only %s", key, value, choices);
}

static bool read_capacity(const struct line *line, uint64_t *size, GError **err)
{
    const char *capacity = require(line, "capacity", err), *pool = value_of(line, "pool");
    if (pool && line->all->pool && !g_str_equal(pool, line->all->pool))
        return capacity && error_set(err, ERR__BAD_INPUT, "there is only one pool");
    line->all->pool = pool ? pool : line->all->pool;
    return capacity && size_parse_storage(capacity, size, err) &&
           (*size > 0 || error_set(err, ERR__BAD_INPUT, "the capacity is zero")) &&
           check_choice(line, "type", "scratch", err) && check_choice(line, "access", "striped", err) &&
           check_choice(line, "access_mode", "striped", err);
}

static bool read_own(const struct line *line, GError **err)
{
    uint64_t size = 0;
    bool is_valid = read_capacity(line, &size, err);
    line->all->size += size;
    return is_valid;
}

static struct named_buffer *find_named(const struct directives *all, const char *name)
{
    for (size_t i = 0; i < all->named_count; i++)
        if (g_str_equal(all->named[i].name, name))
            return &all->named[i];
    return NULL;
}

static struct named_buffer *add_actions(const struct line *line, unsigned actions, GError **err)
{
    struct directives *all = line->all;
    const char *name = require(line, "name", err);
    if (!name)
        return NULL;
    if (!g_ascii_isalpha(*name) || name[strspn(name, NAME_CHARACTERS)] || strlen(name) > MAX_NAME_LENGTH) {
        error_set(err, ERR__BAD_INPUT, "a name is a letter and up to %d more letters, digits, - and _",
                  MAX_NAME_LENGTH - 1);
        return NULL;
    }
    struct named_buffer *named = find_named(all, name);
    if (!named) {
        all->named = arena_grow(line->pool, all->named, all->named_count, sizeof *all->named);
        *(named = &all->named[all->named_count++]) = (struct named_buffer){name};
    }
    named->actions |= actions;
    if (named->actions & PERSISTENT_USE && named->actions & PERSISTENT_DESTROY) {
        error_set(err, ERR__BAD_INPUT, "a buffer is destroyed before the job starts, so that job cannot use it");
        return NULL;
    }
    return named;
}

static bool read_use(const struct line *line, GError **err)
{
    return add_actions(line, PERSISTENT_USE, err);
}

static bool read_creation(const struct line *line, GError **err)
{
    struct named_buffer *named = add_actions(line, PERSISTENT_USE | PERSISTENT_CREATE, err);
    return named && read_capacity(line, &named->size, err);
}

static bool read_destruction(const struct line *line, GError **err)
{
    return add_actions(line, PERSISTENT_DESTROY, err);
}

/* "$DW_JOB_STRIPED/in" or "${DW_PERSISTENT_STRIPED_name}/in". */
static bool read_inside(const char *path, struct transfer *transfer, arena *pool)
{
    bool is_braced = g_str_has_prefix(path, "${");
    const char *start = path + 1 + is_braced, *rest = start + strspn(start, NAME_CHARACTERS);
    const char *variable = arena_printf(pool, "%.*s", (int)(rest - start), start);
    if (*path != '$' || (is_braced ? *rest != '}' : *rest && *rest != '/'))
        return false;
    transfer->inside = rest + is_braced + strspn(rest + is_braced, "/");
    if (g_str_has_prefix(variable, NAMED_VARIABLE))
        transfer->buffer = variable + strlen(NAMED_VARIABLE);
    return transfer->buffer || g_str_equal(variable, OWN_VARIABLE);
}

static bool read_transfer(const struct line *line, bool is_out, GError **err)
{
    const char *inner_key = is_out ? "source" : "destination", *outer_key = is_out ? "destination" : "source";
    const char *type = require(line, "type", err);
    const char *inside = type ? require(line, inner_key, err) : NULL;
    struct transfer transfer = {is_out, .outside = inside ? require(line, outer_key, err) : NULL};
    if (!transfer.outside || !check_choice(line, "type", "file,directory", err))
        return false;
    if (!read_inside(inside, &transfer, line->pool) || strchr(transfer.inside, '$'))
        return error_set(err, ERR__BAD_INPUT,
                         "the %s must begin with $" OWN_VARIABLE " or $" NAMED_VARIABLE
                         "name, and have no other variable",
                         inner_key);
    if (strchr(transfer.outside, '$') || *transfer.outside == '~')
        return error_set(err, ERR__BAD_INPUT, "no shell reads the %s, so it cannot have $ or ~: use %%j or %%u",
                         outer_key);
    transfer.is_directory = g_ascii_strcasecmp(type, "directory") == 0;
    struct directives *all = line->all;
    all->transfers = arena_grow(line->pool, all->transfers, all->transfer_count, sizeof transfer);
    all->transfers[all->transfer_count++] = transfer;
    return true;
}

static bool read_stage_in(const struct line *line, GError **err)
{
    return read_transfer(line, false, err);
}

static bool read_stage_out(const struct line *line, GError **err)
{
    return read_transfer(line, true, err);
}

static const struct verb {
    const char *name;
    const char *keys;
    bool (*read)(const struct line *line, GError **err);
} verbs[] = {
    {"jobdw", "capacity,type,access,access_mode,pool", read_own},
    {"persistentdw", "name", read_use},
    {"create_persistent", "name,capacity,type,access,access_mode,pool", read_creation},
    {"destroy_persistent", "name", read_destruction},
    {"stage_in", "source,destination,type", read_stage_in},
    {"stage_out", "source,destination,type", read_stage_out},
};

static bool read_pairs(const struct verb *verb, const struct line *line, GError **err)
{
    for (char **pair = line->pairs; *pair; pair++) {
        g_autofree char *key = g_strndup(*pair, strcspn(*pair, "="));
        if (!strchr(*pair, '=') || !list_contains_any_case(verb->keys, key))
            return error_set(err, ERR__BAD_INPUT, "\"%s\" is not supported: %s takes %s", key, verb->name, verb->keys);
    }
    return verb->read(line, err);
}

/* A line that has neither the mark nor a verb, as --bb may give it, is a jobdw. */
static bool read_line(const char *text, struct line line, GError **err)
{
    g_auto(GStrv) words = NULL;
    bool is_marked = g_str_has_prefix(text, "#DW") || g_str_has_prefix(text, "#BB");
    if (!g_shell_parse_argv(is_marked ? text + strlen("#DW") : text, NULL, &words, NULL))
        return error_set(err, ERR__BAD_INPUT, "it is empty, or a quote is not closed");
    bool has_verb = is_marked || !strchr(words[0], '=');
    line.pairs = words + has_verb;
    for (const struct verb *verb = verbs; verb < verbs + G_N_ELEMENTS(verbs); verb++)
        if (!has_verb || g_ascii_strcasecmp(verb->name, words[0]) == 0)
            return read_pairs(verb, &line, err);
    return error_set(err, ERR__BAD_INPUT, "\"%s\" is not supported", words[0]);
}

static bool check_transfer(const struct directives *all, const struct transfer *transfer, GError **err)
{
    if (!transfer->buffer)
        return all->size > 0 || error_set(err, ERR__BAD_INPUT, "$" OWN_VARIABLE " needs a #DW jobdw line");
    const struct named_buffer *named = find_named(all, transfer->buffer);
    return (named && named->actions & PERSISTENT_USE) ||
           error_set(err, ERR__BAD_INPUT, "$" NAMED_VARIABLE "%s needs a #DW persistentdw line", transfer->buffer);
}

static bool read_all(const char *text, struct line line, GError **err)
{
    if (strlen(text) > MAX_TEXT_BYTES)
        return error_set(err, ERR__TOO_LARGE, "its lines may take at most %d bytes", MAX_TEXT_BYTES);
    for (struct lines lines = {lines_clean(arena_strdup(line.pool, text))}; lines_next(&lines);) {
        if (lines.number > MAX_LINES && *lines.line)
            return error_set(err, ERR__TOO_LARGE, "it may have at most %d lines", MAX_LINES);
        if (*g_strstrip(lines.line) && !read_line(lines.line, line, err))
            return error_prefix(err, "\"%.200s\"", lines.line);
    }
    for (size_t i = 0; i < line.all->transfer_count; i++)
        if (!check_transfer(line.all, &line.all->transfers[i], err))
            return false;
    return true;
}

struct directives *directives_parse(const char *text, arena *pool, GError **err)
{
    g_autoptr(GError) cause = NULL;
    struct directives *all = ARENA_NEW(pool, struct directives, 1);
    if (read_all(text, (struct line){all, pool}, &cause))
        return all;
    error_set(err, ERR__INVALID_BURST_BUFFER, "%s", cause->message);
    return NULL;
}
