/* scontrol show burst. */
#include <stdio.h>
#include <time.h>

#include "cli/scontrol/actions.h"
#include "common/text/printable.h"
#include "common/text/size.h"
#include "common/text/timestamp.h"
#include "proto/buffer.pb-c.h"

static const char *size_text(uint64_t megabytes, arena *pool)
{
    return arena_printf(pool, "%s%s", (char *)arena_adopt(pool, size_format_megabytes(megabytes)),
                        megabytes ? "iB" : "");
}

static const char *shown(const char *text, arena *pool)
{
    return arena_adopt(pool, printable_copy(text ? text : "(null)"));
}

static int by_owner(const void *left, const void *right)
{
    const BufferView *one = *(BufferView *const *)left, *other = *(BufferView *const *)right;
    if (one->uid != other->uid)
        return one->uid < other->uid ? -1 : 1;
    return one->job != other->job ? (one->job < other->job ? -1 : 1) : g_strcmp0(one->name, other->name);
}

static void print_buffers(const BufferPage *page, arena *pool)
{
    puts("  Allocated Buffers:");
    for (size_t i = 0; i < page->n_buffers; i++) {
        const BufferView *buffer = page->buffers[i];
        g_autofree char *since = timestamp_format(buffer->since, time(NULL));
        if (buffer->has_job)
            printf("    JobID=%u", buffer->job);
        else
            printf("    Name=%s", shown(buffer->name, pool));
        printf(" CreateTime=%s Pool=%s Size=%s State=%s UserID=%s(%u) Path=%s\n", since, shown(page->pool, pool),
               size_text(buffer->size, pool), shown(buffer->state, pool), shown(buffer->user, pool), buffer->uid,
               shown(buffer->folder, pool));
    }
}

static void print_users(const BufferPage *page, arena *pool)
{
    uint64_t used = 0;
    puts("  Per User Buffer Use:");
    for (size_t i = 0; i < page->n_buffers; i++) {
        const BufferView *buffer = page->buffers[i];
        used += buffer->size;
        if (i + 1 < page->n_buffers && page->buffers[i + 1]->uid == buffer->uid)
            continue;
        printf("    UserID=%s(%u) Used=%s\n", shown(buffer->user, pool), buffer->uid, size_text(used, pool));
        used = 0;
    }
}

static bool print_json(const struct session *session, const BufferPage *page, GError **err)
{
    static const struct field fields[] = {
        {"JobId", STORED("job")},
        {"Name", STORED("name")},
        {"CreateTime", STORED_AS(TIME, "since")},
        {"Size", STORED_AS(MEGABYTES, "size")},
        {"State", STORED("state")},
        {"UserName", STORED("user")},
        {"UserId", STORED("uid")},
        {"Path", STORED("folder")},
        {0},
    };

    return session_print(session, "buffers", fields, &(GPtrArray){(void **)page->buffers, page->n_buffers}, err);
}

bool scontrol_show_buffers(struct session *session, char **words, GError **err)
{
    arena *pool = session->pool;
    const BufferPage *page =
        session_check_words(words, 0, err) ? session_call(session, VERB__BUFFER_LIST, NULL, err) : NULL;

    if (!page)
        return false;
    if (session->json)
        return print_json(session, page, err);
    if (!page->directory && page->used == 0)
        return session_print_line(session, "No burst buffer information available");
    printf("Name=datawarp DefaultPool=%s Granularity=%s TotalSpace=%s FreeSpace=%s UsedSpace=%s\n",
           shown(page->pool, pool), size_text(page->granularity, pool), size_text(page->capacity, pool),
           size_text(page->capacity - MIN(page->used, page->capacity), pool), size_text(page->used, pool));
    printf("  StageInTimeout=%u StageOutTimeout=%u OtherTimeout=%u\n  Directory=%s\n", page->stage_in_timeout,
           page->stage_out_timeout, page->other_timeout, shown(page->directory, pool));
    if (page->n_buffers == 0)
        return true;
    qsort(page->buffers, page->n_buffers, sizeof(BufferView *), by_owner);
    print_buffers(page, pool);
    print_users(page, pool);
    return true;
}
