#include "cli/project/quotas.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/base/each.h"
#include "common/process/spawn.h"
#include "common/text/lines.h"
#include "common/text/number.h"

enum {
    TIMEOUT_EXIT_STATUS = 124
};

static bool read_line(const char *line, struct disk_quota *quota, arena *pool, GError **err)
{
    g_auto(GStrv) cells = g_strsplit(line, "|", -1);
    const size_t count = g_strv_length(cells);
    int64_t *const figures[] = {&quota->used, &quota->quota, &quota->files, &quota->file_quota};
    if (count != 4 && count != 6)
        return error_set(err, ERR__BAD_INPUT, "it must be PROJECT|PATH|USED|QUOTA, with or without |FILES|FILE_QUOTA");

    *quota = (struct disk_quota){
        *cells[0] ? arena_strdup(pool, cells[0]) : NULL, arena_strdup(pool, cells[1]), -1, -1, -1, -1};
    for (size_t i = 2; i < count; i++)
        if (!number_parse_i64(g_strstrip(cells[i]), 0, INT64_MAX - 1, figures[i - 2], err))
            return false;
    return true;
}

/* It runs under timeout(1), which ends its children too, and is killed with them if they will not go. */
static bool run_program(const struct conf *conf, const char *user, const GPtrArray *projects, char **output,
                        GError **err)
{
    g_autofree char *seconds = g_strdup_printf("%u", conf->message_timeout);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    int status = 0;

    g_strv_builder_add_many(builder, "timeout", "--kill-after=1", seconds, conf->disk_quota_program, user, NULL);
    EACH_ITEM (const char, project, projects)
        g_strv_builder_add(builder, project);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    const struct spawn_spec spec = {(const char **)words, SPAWN_DESCRIPTORS(SPAWN_NULL, SPAWN_NULL, STDERR_FILENO),
                                    .searches_path = true};
    if (!spawn_run(&spec, &status, output, NULL, err))
        return false;
    if (WIFEXITED(status) ? WEXITSTATUS(status) == TIMEOUT_EXIT_STATUS : WTERMSIG(status) == SIGKILL)
        return error_set(err, ERR__SYSTEM, "it did not finish within MessageTimeout, %s s", seconds);
    return error_check_status(status, err);
}

bool quotas_fetch(const struct conf *conf, const char *user, const GPtrArray *projects, GPtrArray *quotas, arena *pool,
                  GError **err)
{
    const char *program = conf->disk_quota_program;
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = NULL;

    if (!program)
        return true;
    if (!run_program(conf, user, projects, &output, &failure))
        return error_set(err, ERR__SYSTEM, "DiskQuotaProgram %s failed: %s", program, failure->message);

    for (struct lines lines = {lines_clean(output)}; lines_next(&lines);) {
        struct disk_quota quota;
        if (!*lines.line)
            continue;
        if (!read_line(lines.line, &quota, pool, err))
            return error_prefix(err, "bad line %u from DiskQuotaProgram %s", (unsigned)lines.number, program);
        g_ptr_array_add(quotas, arena_copy(pool, &quota, sizeof quota));
    }
    return true;
}
