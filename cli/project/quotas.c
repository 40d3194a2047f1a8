#include "cli/project/quotas.h"

#include "common/base/each.h"
#include "common/text/lines.h"
#include "common/text/number.h"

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

bool quotas_fetch(const char *program, const char *user, const GPtrArray *projects, GPtrArray *quotas, arena *pool,
                  GError **err)
{
    const char **words = ARENA_NEW(pool, const char *, projects->len + 3);
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = NULL;
    int status = 0;

    words[0] = program;
    words[1] = user;
    for (size_t i = 0; i < projects->len; i++)
        words[i + 2] = projects->pdata[i];
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, &status, &failure) ||
        !g_spawn_check_wait_status(status, &failure))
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
