#include "common/job/pattern.h"

#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/job/ref.h"
#include "common/job/traits.h"

enum {
    WIDEST_PADDING = 10
};

/* What %a gives outside an array; scripts that look for their own output expect it. */
#define NO_ARRAY_TASK 4294967294U

static bool append_number(GString *out, uint32_t number, int width)
{
    g_string_append_printf(out, "%0*u", width, number);
    return true;
}

static bool append_text(GString *out, const char *text)
{
    if (text)
        g_string_append(out, text);
    return text != NULL;
}

static bool append_step(GString *out, uint32_t step, int width)
{
    g_autoptr(arena) pool = arena_new();
    return step < SPECIAL_STEP__BATCH ? append_number(out, step, width)
                                      : append_text(out, job_ref_step_name(step, pool));
}

/* False if the letter stands for nothing. */
static bool append_symbol(GString *out, char letter, int width, const struct pattern_subject *subject)
{
    const JobView *job = subject->job;
    switch (letter) {
    case '%':
        return append_text(out, "%");
    case 'A':
        return append_number(out, job->array ? job->array->id : job->id, width);
    case 'a':
        return append_number(out, job->array && job->array->has_task ? job->array->task : NO_ARRAY_TASK, width);
    case 'J':
        append_number(out, job->id, width);
        return subject->step == SPECIAL_STEP__BATCH || append_step(g_string_append_c(out, '.'), subject->step, 0);
    case 'j':
        return append_number(out, job->id, width);
    case 'N':
        return append_text(out, subject->node);
    case 'n':
        return append_number(out, subject->node_index, width);
    case 's':
        return append_step(out, subject->step, width);
    case 't':
        return append_number(out, subject->rank, width);
    case 'u':
        return append_text(out, job->user);
    case 'x':
        return append_text(out, job->spec ? spec_owners_name(job->spec) : NULL);
    default:
        return false;
    }
}

/* The letter of the symbol that starts at percent, past any width. */
static const char *symbol_letter(const char *percent)
{
    return percent + 1 + strspn(percent + 1, "0123456789");
}

char *pattern_expand(const char *pattern, const struct pattern_subject *subject)
{
    GString *out = g_string_new(NULL);
    if (strchr(pattern, '\\')) {
        g_string_replace(g_string_assign(out, pattern), "\\", "", 0);
        return g_string_free(out, false);
    }
    for (const char *at = pattern; *at && out->len < PATH_MAX; at++) {
        int width = *at == '%' ? (int)MIN(strtoul(at + 1, NULL, 10), WIDEST_PADDING) : 0;
        if (*at == '%' && append_symbol(out, *symbol_letter(at), width, subject))
            at = symbol_letter(at);
        else
            g_string_append_c(out, *at);
    }
    return g_string_free(out, false);
}

char *pattern_path(const char *pattern, const char *folder, const struct pattern_subject *subject)
{
    g_autofree char *name = pattern_expand(pattern, subject);
    return name[0] == '/' || !folder ? g_steal_pointer(&name) : g_build_filename(folder, name, NULL);
}

static bool has_symbol(const char *pattern, const char *letters)
{
    if (strchr(pattern, '\\'))
        return false;
    for (const char *at = pattern; (at = strchr(at, '%')) && *(at = symbol_letter(at)); at++)
        if (strchr(letters, *at))
            return true;
    return false;
}

bool pattern_varies_within_step(const char *pattern)
{
    return has_symbol(pattern, "Nnt");
}

bool pattern_has_name(const char *pattern)
{
    return pattern && has_symbol(pattern, "x");
}

static char *job_file(const JobView *job, const char *pattern)
{
    struct pattern_subject subject = {.job = job, .step = SPECIAL_STEP__BATCH, .node = job->batch_host};
    return pattern_path(strcmp(pattern, "none") == 0 ? "/dev/null" : pattern, job->spec->work_dir, &subject);
}

char *pattern_job_input(const JobView *job)
{
    return job_file(job, job->spec->input ? job->spec->input : "/dev/null");
}

char *pattern_job_output(const JobView *job)
{
    const char *fallback = job->array ? "slurm-%A_%a.out" : "slurm-%j.out";
    return job_file(job, job->spec->output ? job->spec->output : fallback);
}

char *pattern_job_error(const JobView *job)
{
    return job->spec->error ? job_file(job, job->spec->error) : pattern_job_output(job);
}
