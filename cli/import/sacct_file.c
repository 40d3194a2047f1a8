/* A file of sacct's, read a line at a time. A command line or a comment may hold line breaks, so lines that are not
 * whole rows are gathered until they make one. */
#include "cli/import/formats.h"

#include <stdio.h>
#include <string.h>

#include "cli/import/sacct_row.h"
#include "common/text/lines.h"

#define XDMOD_FORMAT \
    "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,elapsed,exitcode," \
    "state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname"

enum {
    MAX_ROW_BYTES = 1 << 20,
    MAX_ROW_LINES = 500,
    MAX_TITLE_LINES = 10,
    MAX_CLUSTERS = 100,
};

struct reader {
    const struct import_options *options;
    sender *out;
    FILE *stream;
    char *line;
    unsigned number;
    struct sacct_layout layout;
    GString *partial; /* the lines of a row that is not whole yet */
    unsigned partial_from;
    GHashTable *submit_times; /* of the jobs so far, for their steps: by the low half of their serials at time 0 */
    GHashTable *clusters;
};

/* False at the end of the file, or with err set. */
static bool next_line(struct reader *in, GError **err)
{
    if (!fgets(in->line, MAX_ROW_BYTES, in->stream))
        return ferror(in->stream) && error_set_errno(err, "cannot read %s", in->options->file);
    in->number++;
    if (strlen(in->line) == MAX_ROW_BYTES - 1)
        return error_set(err, ERR__TOO_LARGE, "%s:%u: the line is longer than the limit of %d bytes", in->options->file,
                         in->number, MAX_ROW_BYTES);
    if (g_str_has_suffix(lines_clean(in->line), "\n"))
        in->line[strlen(in->line) - 1] = '\0';
    return true;
}

static bool find_header(struct reader *in, GError **err)
{
    while (in->number < MAX_TITLE_LINES && next_line(in, err)) {
        sacct_layout_read(&in->layout, in->line, in->layout.delimiter);
        if (in->layout.has[SACCT_ID] || in->layout.has[SACCT_RAW_ID] || in->layout.has[SACCT_START] ||
            in->layout.has[SACCT_USER])
            return sacct_layout_suffices(&in->layout, err) || error_prefix(err, "%s:%u", in->options->file, in->number);
    }
    return !*err && error_set(err, ERR__BAD_INPUT,
                              "%s has no header line of names with %c between them: write it with sacct --parsable2, "
                              "or name its columns with --format",
                              in->options->file, in->layout.delimiter);
}

static bool choose_layout(struct reader *in, GError **err)
{
    const char *format = in->options->format;

    if (!format)
        return find_header(in, err);
    sacct_layout_read(&in->layout, g_ascii_strcasecmp(format, "xdmod") == 0 ? XDMOD_FORMAT : format, ',');
    return sacct_layout_suffices(&in->layout, err) || error_prefix(err, "--format");
}

static const char *cluster_of(struct reader *in, const struct sacct_cells *row, GError **err)
{
    if (in->options->cluster || !row->text[SACCT_CLUSTER])
        return in->options->cluster ? in->options->cluster : in->options->local_cluster;

    g_autofree char *name = g_ascii_strdown(row->text[SACCT_CLUSTER], -1);
    if (name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_-")])
        error_set(err, ERR__BAD_INPUT, "Cluster: \"%.40s\" may hold only letters, digits, _ and -", name);
    else if (g_hash_table_size(in->clusters) < MAX_CLUSTERS)
        g_hash_table_add(in->clusters, (char *)g_intern_string(name));
    else if (!g_hash_table_contains(in->clusters, name))
        error_set(err, ERR__TOO_LARGE, "the file names more than %d clusters", MAX_CLUSTERS);
    return g_hash_table_lookup(in->clusters, name);
}

static void *key_of(const struct sacct_subject *subject)
{
    return GUINT_TO_POINTER((uint32_t)sender_serial(subject->leader, subject->part, 0));
}

static JobView *read_job(struct reader *in, const struct sacct_cells *row, const struct sacct_subject *subject,
                         GError **err)
{
    JobView *job = sacct_row_job(row, subject, sender_pool(in->out), err);

    if (job)
        PB_SET(job, serial, sender_serial(subject->leader, subject->part, job->submit_time));
    g_hash_table_insert(in->submit_times, key_of(subject), GUINT_TO_POINTER(job ? job->submit_time : 0));
    return job;
}

static StepView *read_step(const struct reader *in, const struct sacct_cells *row, const struct sacct_subject *subject,
                           GError **err)
{
    int64_t submit_time = GPOINTER_TO_UINT(g_hash_table_lookup(in->submit_times, key_of(subject)));

    if (submit_time == 0) {
        error_set(err, ERR__BAD_INPUT, "the step's job is not among the rows taken before it");
        return NULL;
    }
    StepView *step = sacct_row_step(row, subject, sender_pool(in->out), err);
    if (step)
        PB_SET(step, serial, sender_serial(subject->leader, subject->part, submit_time));
    return step;
}

/* Files that were joined together repeat their header. */
static bool is_header(const struct sacct_cells *row)
{
    return row->text[SACCT_START] && g_ascii_strcasecmp(row->text[SACCT_START], "Start") == 0;
}

static bool take_row(struct reader *in, const struct sacct_cells *row, unsigned line, GError **err)
{
    g_autoptr(GError) fault = NULL;
    struct sacct_subject subject;

    if (is_header(row))
        return true;
    if (sacct_row_is_waiting(row)) {
        sender_skip_waiting(in->out);
        return true;
    }
    const char *cluster = sacct_row_subject(row, &subject, &fault) ? cluster_of(in, row, &fault) : NULL;
    JobView *job = cluster && !subject.step ? read_job(in, row, &subject, &fault) : NULL;
    StepView *step = cluster && subject.step ? read_step(in, row, &subject, &fault) : NULL;
    if (job || step)
        return job ? sender_add_job(in->out, cluster, line, job, err) : sender_add_step(in->out, cluster, step, err);
    sender_refuse(in->out, line, fault->message);
    return true;
}

static void refuse_partial(struct reader *in)
{
    if (in->partial->len == 0)
        return;
    g_autofree char *first = g_strndup(in->partial->str, strcspn(in->partial->str, "\n"));
    g_autofree char *reason = g_strdup_printf("the line has %zu cells for %zu columns, and the lines after it do not "
                                              "complete it",
                                              sacct_count_cells(&in->layout, first), in->layout.count);
    sender_refuse(in->out, in->partial_from, reason);
    g_string_truncate(in->partial, 0);
}

static bool continue_partial(struct reader *in, GError **err)
{
    g_autoptr(arena) scratch = arena_new();
    struct sacct_cells row;

    if (in->partial->len == 0)
        in->partial_from = in->number;
    g_string_append_printf(in->partial, "%s%s", in->partial->len ? "\n" : "", in->line);
    if (!sacct_cut(&in->layout, in->partial->str, false, scratch, &row)) {
        if (in->partial->len > MAX_ROW_BYTES || in->number - in->partial_from > MAX_ROW_LINES)
            refuse_partial(in);
        return true;
    }
    sacct_cut(&in->layout, in->partial->str, false, sender_pool(in->out), &row);
    g_string_truncate(in->partial, 0);
    return take_row(in, &row, in->partial_from, err);
}

static bool take_line(struct reader *in, GError **err)
{
    size_t count = sacct_count_cells(&in->layout, in->line), length = strlen(in->line);
    struct sacct_cells row;

    if (in->partial->len == 0 && !in->line[strspn(in->line, (char[]){' ', '\t', in->layout.delimiter, '\0'})])
        return true;
    /* sacct --parsable ends each row with a delimiter. */
    if (count == in->layout.count + 1 && in->line[length - 1] == in->layout.delimiter && in->partial->len == 0) {
        in->line[length - 1] = '\0';
        count--;
    }
    if (!sacct_cut(&in->layout, in->line, count == in->layout.count && in->partial->len == 0, sender_pool(in->out),
                   &row))
        return continue_partial(in, err);
    refuse_partial(in);
    return take_row(in, &row, in->number, err);
}

static bool take_file(struct reader *in, GError **err)
{
    if (!choose_layout(in, err))
        return false;
    while (next_line(in, err))
        if (!take_line(in, err))
            return false;
    refuse_partial(in);
    return !*err && sender_finish(in->out, in->options->cpus, err);
}

bool import_sacct(const struct import_options *options, sender *out, GError **err)
{
    g_autofree char *line = g_malloc(MAX_ROW_BYTES);
    g_autoptr(GString) partial = g_string_new(NULL);
    g_autoptr(GHashTable) submit_times = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) clusters = g_hash_table_new(g_str_hash, g_str_equal);
    struct reader in = {options,
                        out,
                        fopen(options->file, "re"),
                        line,
                        .layout.delimiter = options->delimiter ? *options->delimiter : '|',
                        .partial = partial,
                        .submit_times = submit_times,
                        .clusters = clusters};

    if (!in.stream)
        return error_set_errno(err, "cannot open %s", options->file);
    bool is_imported = take_file(&in, err);
    fclose(in.stream);
    return is_imported;
}
