#include "common/conf/plugstack.h"

#include <glob.h>
#include <string.h>

#include "common/text/lines.h"
#include "common/text/suggestion.h"

#define BLANKS " \t\r"

struct progress {
    findings *found;
    unsigned files;
    unsigned depth;
};

static bool read_file(struct progress *progress, const char *path, GError **err);

/* NOLINTNEXTLINE(misc-no-recursion): READER_MAX_DEPTH bounds it */
static bool include(struct progress *progress, const char *includer, const char *written, GError **err)
{
    if (progress->depth == READER_MAX_DEPTH)
        return error_set(err, ERR__TOO_LARGE, "include is nested more than %d deep", READER_MAX_DEPTH);

    g_autofree char *folder = g_path_get_dirname(includer);
    g_autofree char *pattern = *written == '/' ? g_strdup(written) : g_build_filename(folder, written, NULL);
    glob_t matches = {0};
    bool done = true;

    glob(pattern, 0, NULL, &matches);
    progress->depth++;
    for (size_t i = 0; done && i < matches.gl_pathc; i++)
        done = read_file(progress, matches.gl_pathv[i], err);
    progress->depth--;
    globfree(&matches);
    return done;
}

static void report_plugin(findings *found, const struct conf_line *line, const char *need, const char *plugin)
{
    g_autoptr(GError) err = NULL;

    if (g_ascii_strcasecmp(need, "optional") == 0) {
        findings_add(found, FINDING_UNUSED, line, "optional %s is not used: Skerry loads no SPANK plugins", plugin);
    } else if (g_ascii_strcasecmp(need, "required") == 0) {
        findings_add(found, FINDING_UNSAFE, line,
                     "required %s cannot be honoured: Skerry loads no SPANK plugins; do its work in Prolog, TaskProlog "
                     "or job_submit.lua, and make it optional",
                     plugin);
    } else {
        error_set(&err, ERR__BAD_INPUT, "expected required, optional or include, not \"%.100s\"", need);
        suggest(&err, need, "required,optional,include");
        findings_add(found, FINDING_UNKNOWN, line, "%s", err->message);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static bool read_file(struct progress *progress, const char *path, GError **err)
{
    if (++progress->files > READER_MAX_FILES)
        return error_set(err, ERR__TOO_LARGE, "more than %d files are included", READER_MAX_FILES);

    g_autofree char *text = lines_read_file(path, READER_MAX_BYTES, err);
    if (!text)
        return false;
    for (struct lines lines = {text}; lines_next(&lines);) {
        g_autofree char *statement = g_strndup(lines.line, strcspn(lines.line, "#"));
        char *rest = NULL;
        const char *word = strtok_r(statement, BLANKS, &rest);
        const char *operand = word ? strtok_r(NULL, BLANKS, &rest) : NULL;

        if (word && g_ascii_strcasecmp(word, "include") != 0)
            report_plugin(progress->found, &(struct conf_line){path, lines.number}, word, operand ? operand : "");
        else if (operand && !include(progress, path, operand, err))
            return error_prefix(err, "%s:%u", path, lines.number);
    }
    return true;
}

bool plugstack_check(const char *path, findings *found, GError **err)
{
    return !g_file_test(path, G_FILE_TEST_EXISTS) || read_file(&(struct progress){found}, path, err);
}
