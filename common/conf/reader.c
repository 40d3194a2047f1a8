/* Reading configuration files into lines of pairs. */
#include "common/conf/reader.h"

#include <string.h>

#include "common/text/lines.h"

#define BLANKS " \t\r"
#define INCLUDE "include"

struct progress {
    const struct reader *reader;
    size_t bytes;
    unsigned files;
    unsigned depth;
    char *cluster_name; /* for %c in an included file's name */
};

static bool read_text(struct progress *progress, const char *path, char *text, GError **err);

/* Appends a line without its comment. Returns whether the next line continues it. */
static bool append_line(GString *statement, const char *line)
{
    for (; *line && *line != '#'; line++) {
        if (line[0] == '\\' && (line[1] == '#' || line[1] == '\\'))
            line++;
        else if (line[0] == '\\' && strchr("#", line[1 + strspn(line + 1, BLANKS)]))
            return true;
        g_string_append_c(statement, *line);
    }
    return false;
}

/* Cuts the pair at *cursor out of the text, and moves past it. */
static bool cut_pair(char **cursor, struct conf_pair *pair, GError **err)
{
    char *key = *cursor;
    char *key_end = key + strcspn(key, "=" BLANKS);
    char *equals = key_end + strspn(key_end, BLANKS);

    if (*equals != '=' || key_end == key)
        return error_set(err, ERR__BAD_INPUT, "expected Key=Value, not \"%.60s\"", g_strchomp(key));

    char *value = equals + 1 + strspn(equals + 1, BLANKS);
    char *end = value + strcspn(value, BLANKS);
    const bool set_apart = value > equals + 1 && equals == key_end;

    *key_end = '\0';
    if (*value == '"') {
        end = strchr(++value, '"');
        if (!end)
            return error_set(err, ERR__BAD_INPUT, "the value of %s lacks its closing quote", key);
    } else if (set_apart && memchr(value, '=', end - value)) {
        /* "Nodes= Default=YES" leaves Nodes empty. */
        value = end = equals + 1;
    }
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    *pair = (struct conf_pair){key, value};
    return true;
}

static bool visit_pairs(struct progress *progress, struct conf_line line, char *statement, GError **err)
{
    g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct conf_pair));

    for (char *cursor = statement; *(cursor += strspn(cursor, BLANKS));) {
        struct conf_pair pair = {"", ""};

        if (!cut_pair(&cursor, &pair, err))
            return false;
        g_array_append_val(pairs, pair);
        if (g_ascii_strcasecmp(pair.key, "ClusterName") == 0) {
            g_free(progress->cluster_name);
            progress->cluster_name = g_ascii_strdown(pair.value, -1);
        }
    }
    line.pairs = (const struct conf_pair *)pairs->data;
    line.count = pairs->len;
    return line.count == 0 || progress->reader->visit(&line, progress->reader->context, err);
}

static char *locate_included(const struct progress *progress, const char *includer, const char *written)
{
    g_autofree char *folder = g_path_get_dirname(includer);
    g_autoptr(GString) name = g_string_new(written);

    if (progress->cluster_name)
        g_string_replace(name, "%c", progress->cluster_name, 0);
    if (!g_path_is_absolute(name->str))
        return g_build_filename(folder, name->str, NULL);

    g_autofree char *beside = g_build_filename(folder, strrchr(name->str, '/'), NULL);
    return g_strdup(progress->reader->relocated && g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : name->str);
}

static bool read_file(struct progress *progress, const char *path, GError **err)
{
    g_autofree char *text = lines_read_file(path, READER_MAX_BYTES, err);

    return text && read_text(progress, path, text, err);
}

static bool include(struct progress *progress, const char *includer, char *written, GError **err)
{
    g_autofree char *path = locate_included(progress, includer, g_strstrip(g_strdelimit(written, "\"", ' ')));

    if (progress->depth == READER_MAX_DEPTH)
        return error_set(err, ERR__TOO_LARGE, "Include is nested more than %d deep", READER_MAX_DEPTH);
    if (++progress->files > READER_MAX_FILES)
        return error_set(err, ERR__TOO_LARGE, "more than %d files are included", READER_MAX_FILES);
    progress->depth++;
    const bool done = read_file(progress, path, err);
    progress->depth--;
    return done;
}

static bool is_include(const char *statement)
{
    return g_ascii_strncasecmp(statement, INCLUDE, strlen(INCLUDE)) == 0 && g_ascii_isspace(statement[strlen(INCLUDE)]);
}

static bool read_text(struct progress *progress, const char *path, char *text, GError **err)
{
    g_autoptr(GString) joined = g_string_new(NULL);

    progress->bytes += strlen(text);
    if (progress->bytes > READER_MAX_BYTES)
        return error_set(err, ERR__TOO_LARGE, "%s takes the configuration past %d bytes", path, READER_MAX_BYTES);
    for (struct lines lines = {text}; lines_next(&lines); g_string_truncate(joined, 0)) {
        const struct conf_line line = {.file = path, .number = lines.number};

        for (bool continued = true; continued;)
            continued = append_line(joined, lines.line) && lines_next(&lines);

        char *statement = joined->str + strspn(joined->str, BLANKS);
        if (is_include(statement) && progress->reader->refuses_includes)
            return error_set(err, ERR__BAD_INPUT, "%s:%u: Include does not belong in it", path, line.number);
        if (!(is_include(statement) ? include(progress, path, statement + strlen(INCLUDE), err)
                                    : visit_pairs(progress, line, statement, err)))
            return error_prefix(err, "%s:%u", path, line.number);
    }
    return true;
}

bool reader_read_text(const struct reader *reader, const char *path, const char *text, GError **err)
{
    g_autofree char *copy = lines_clean(g_strdup(text));
    struct progress progress = {.reader = reader};
    const bool done = read_text(&progress, path, copy, err);

    g_free(progress.cluster_name);
    return done;
}

bool reader_read_file(const struct reader *reader, const char *path, GError **err)
{
    g_autofree char *text = lines_read_file(path, READER_MAX_BYTES, err);

    return text && reader_read_text(reader, path, text, err);
}

void reader_append_pair(GString *text, const char *key, const char *value)
{
    const char *quote = !*value || strpbrk(value, BLANKS) ? "\"" : "";

    g_string_append_printf(text, "%s=%s", key, quote);
    for (; *value; value++)
        g_string_append_printf(text, "%s%c", *value == '#' || *value == '\\' ? "\\" : "", *value);
    g_string_append(text, quote);
}

void reader_append_line(GString *text, const struct conf_line *line)
{
    for (size_t at = 0; at < line->count; at++) {
        reader_append_pair(text, line->pairs[at].key, line->pairs[at].value);
        g_string_append_c(text, at + 1 < line->count ? ' ' : '\n');
    }
}
