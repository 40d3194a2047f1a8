#include "common/trace/swf.h"

#include <string.h>

#include "common/text/lines.h"
#include "common/text/number.h"

#define BLANKS " \t"

enum {
    COLUMNS = offsetof(struct swf_job, line) / sizeof(int64_t)
};

static const struct {
    const char *label;
    size_t offset;
} headers[] = {
    {"UnixStartTime:", offsetof(swf_trace, start_time)},
    {"MaxNodes:", offsetof(swf_trace, max_nodes)},
    {"MaxProcs:", offsetof(swf_trace, max_processors)},
};

/* Headers are free text, so one that holds no number is only a comment. */
static void read_header(swf_trace *trace, char *text)
{
    const char *label = strtok_r(text, BLANKS, &text), *value = label ? strtok_r(NULL, BLANKS, &text) : NULL;
    for (size_t i = 0; value && i < G_N_ELEMENTS(headers); i++)
        if (g_ascii_strcasecmp(label, headers[i].label) == 0)
            number_parse_i64(value, 0, SWF_MAX_VALUE, G_STRUCT_MEMBER_P(trace, headers[i].offset), NULL);
}

static bool read_job(swf_trace *trace, char *text, unsigned line, GError **err)
{
    int64_t columns[COLUMNS];
    size_t count = 0;
    for (const char *word; (word = strtok_r(text, BLANKS, &text)); count++) {
        double value;
        if (!number_parse_decimal(word, SWF_UNKNOWN, SWF_MAX_VALUE, &value, err))
            return error_prefix(err, "column %zu", count + 1);
        if (count < COLUMNS)
            columns[count] = (int64_t)value;
    }
    if (count != COLUMNS)
        return error_set(err, ERR__BAD_INPUT, "a job has %d columns, and this line has %zu", COLUMNS, count);

    struct swf_job job = {.line = line};
    memcpy(&job, columns, sizeof columns);
    if (job.submit_time == SWF_UNKNOWN)
        return error_set(err, ERR__BAD_INPUT, "job %" G_GINT64_FORMAT " has no submit time", job.number);
    if (job.status <= SWF_COMPLETED || job.status >= SWF_CANCELLED)
        g_array_append_val(trace->jobs, job);
    return true;
}

swf_trace *swf_read(const char *path, GError **err)
{
    g_autofree char *text = lines_read_file(path, SWF_MAX_BYTES, err);
    if (!text)
        return NULL;
    g_autoptr(swf_trace) trace = g_new(swf_trace, 1);
    *trace = (swf_trace){SWF_UNKNOWN, SWF_UNKNOWN, SWF_UNKNOWN, g_array_new(false, false, sizeof(struct swf_job))};
    for (struct lines lines = {text}; lines_next(&lines);) {
        char *line = lines.line + strspn(lines.line, BLANKS);
        if (*line == ';') {
            read_header(trace, line + 1);
        } else if (*line && !read_job(trace, line, lines.number, err)) {
            error_prefix(err, "%s:%u", path, lines.number);
            return NULL;
        }
    }
    return g_steal_pointer(&trace);
}

void swf_free(swf_trace *trace)
{
    g_array_unref(trace->jobs);
    g_free(trace);
}

int64_t swf_processors(const struct swf_job *job)
{
    return job->processors > 0 ? job->processors : job->requested_processors;
}
