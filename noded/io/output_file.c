#include "noded/io/output_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/stream/label.h"
#include "common/stream/stream.h"
#include "noded/spool/descriptor.h"
#include "noded/step/events.h"

enum {
    NOTE_SECONDS = 5
};

struct file_write {
    const struct step *step;
    const char *path;
    const char *text;
    uint32_t rank;
};

/* Appending keeps the lines of several writers whole. */
static int open_output(const char *path, int flags, GError **err)
{
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | flags, 0666);
    if (file < 0)
        error_set_errno(err, "cannot open %s for output", path);
    return file;
}

int output_file_open(const char *path, bool truncate, GError **err)
{
    return open_output(path, truncate ? O_TRUNC : 0, err);
}

int output_file_reopen(const char *path)
{
    int file = open_output(path, O_NONBLOCK, NULL);
    if (file >= 0)
        fcntl(file, F_SETFL, O_APPEND);
    return file;
}

static descriptor open_target(const struct file_write *target, int flags, GError **err)
{
    step_adopt_umask(target->step);
    return open_output(target->path, flags, err);
}

static bool write_note(void *context, GError **err)
{
    const struct file_write *note = context;
    g_autofree char *line = g_strconcat(ERROR_PREFIX, note->text, "\n", NULL);
    g_auto(descriptor) file = open_target(note, O_NONBLOCK, err);
    return file >= 0 && (descriptor_write(file, line, strlen(line)) || error_set_errno(err, "%s", note->path));
}

void output_file_add_error(struct step *step, const char *path, const char *text)
{
    struct file_write note = {step, path, text};
    child_run(step, &(struct child_spec){.kind = CHILD_BESIDE_JOB, .body = write_note, .context = &note}, NOTE_SECONDS,
              NULL);
}

static bool copy_with_labels(void *context, GError **err)
{
    const struct file_write *copy = context;
    struct label label = {.rank = copy->rank, .task_count = copy->step->total_tasks};
    g_autoptr(GString) lines = g_string_new(NULL);
    g_auto(descriptor) file = open_target(copy, 0, err);
    char chunk[STREAM_CHUNK_BYTES];
    for (ssize_t size; file >= 0 && (size = read(STDIN_FILENO, chunk, sizeof chunk)) > 0;) {
        label_append(&label, g_string_truncate(lines, 0), chunk, size);
        if (!descriptor_write(file, lines->str, lines->len))
            return error_set_errno(err, "%s", copy->path);
    }
    return file >= 0;
}

bool output_file_copy_labelled(const struct task *task, int source, const char *path, GError **err)
{
    g_auto(descriptor) input = source;
    struct file_write copy = {.step = task->step, .path = path, .rank = task->rank};
    struct child_spec spec = {CHILD_BESIDE_JOB, &input, 1, .body = copy_with_labels, .context = &copy};
    return child_start(task->step, ARENA_NEW(task->step->pool, struct child, 1), &spec, err);
}

void output_file_await_copies(struct step *step)
{
    const uint64_t deadline = events_deadline(step, step->settings->unkillable_timeout * UINT64_C(1000));
    while (!step->unkillable && step->children->len > 0)
        if (!events_turn(step, MIN(deadline, child_deadline(step, CHILD_ENDS_WITH_STEP))))
            break;
    EACH_ITEM (struct child, child, step->children)
        kill(child->pid, SIGKILL);
}
