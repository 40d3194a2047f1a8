/* sreport's fields. Their rows are struct line, and their context struct report_contents. */
#include "cli/sreport/table.h"

#include <math.h>
#include <pwd.h>

#include "cli/print/printer.h"
#include "cli/sreport/sizes.h"
#include "common/base/each.h"
#include "common/client/table/json.h"
#include "common/text/timestamp.h"

enum {
    TIME_WIDTH = 8,
    TIME_AND_PERCENTAGE_WIDTH = 17,
    JOB_SIZE_WIDTH = 13,
    TREE_WIDTH = -20,
};

#define GETTER(name) static struct cell name(const void *data, const struct field_scope *scope G_GNUC_UNUSED)
#define LINE ((const struct line *)data)
#define CONTENTS ((const struct report_contents *)scope->context)
#define RESOURCE ((LINE->reservation ? LINE->reservation->resources : LINE->page->resources)[LINE->resource])

static struct cell percentage(double share, arena *pool)
{
    return cell_text(arena_printf(pool, "%.2f%%", 100 * share));
}

static struct cell time_cell(double seconds, double total, const struct field_scope *scope)
{
    const struct time_format *format = CONTENTS->settings->time_format;
    struct cell share = percentage(total > 0 ? seconds / total : 0, scope->pool);

    if (scope->json)
        return cell_number(llround(seconds));
    if (!format->seconds)
        return share;
    const char *units = arena_printf(scope->pool, "%.0f", seconds / format->seconds);
    return cell_text(format->with_percentage ? arena_printf(scope->pool, "%s(%s)", units, share.text) : units);
}

GETTER(get_cluster)
{
    return cell_text(LINE->page->cluster);
}

GETTER(get_account)
{
    int indent = CONTENTS->settings->tree && !scope->json ? (int)LINE->depth : 0;

    return cell_text(LINE->account ? arena_printf(scope->pool, "%*s%s", indent, "", LINE->account) : NULL);
}

GETTER(get_login)
{
    return cell_text(LINE->user);
}

GETTER(get_proper_name)
{
    const struct passwd *entry = LINE->user ? getpwnam(LINE->user) : NULL;

    return cell_text(entry ? arena_printf(scope->pool, "%.*s", (int)strcspn(entry->pw_gecos, ","), entry->pw_gecos)
                           : NULL);
}

GETTER(get_wckey)
{
    return cell_text(LINE->wckey);
}

GETTER(get_resource_name)
{
    return cell_text(RESOURCE->name);
}

GETTER(get_resource_count)
{
    return cell_number((int64_t)RESOURCE->count);
}

GETTER(get_used)
{
    return time_cell(LINE->amounts[LINE->resource], RESOURCE->reported, scope);
}

/* The field's source is a member of ResourceTime; without one, it is something that Skerry does not have or measure. */
GETTER(get_part)
{
    const char *member = scope->field->source;

    return time_cell(member ? field_stored(RESOURCE, member, STORED_PLAIN).decimal : 0, RESOURCE->reported, scope);
}

GETTER(get_idle)
{
    const ResourceTime *time = RESOURCE;

    return time_cell(fmax(0, time->reported - time->allocated - time->down - time->planned_down - time->planned),
                     time->reported, scope);
}

GETTER(get_reported)
{
    double period = (double)(CONTENTS->query->end_time - CONTENTS->query->start_time);

    return time_cell(RESOURCE->reported, (double)RESOURCE->count * period, scope);
}

GETTER(get_of_reservation)
{
    return field_stored(LINE->reservation, scope->field->source, scope->field->unit);
}

GETTER(get_total_time)
{
    return cell_seconds(LINE->reservation->end_time - LINE->reservation->start_time);
}

/* Each column of sizes has a field of its own. */
struct size_field {
    struct field field;
    size_t column;
};

GETTER(get_size)
{
    double amount = LINE->amounts[((const struct size_field *)scope->field)->column];

    return CONTENTS->settings->job_counts ? cell_number((int64_t)amount) : time_cell(amount, RESOURCE->reported, scope);
}

GETTER(get_share)
{
    return scope->json ? cell_decimal(LINE->share, 4) : percentage(LINE->share, scope->pool);
}

#define CLUSTER_FIELDS \
    {"Cluster", .width = 9, .get = get_cluster}, \
        {"TresCount", "TRES Count", .width = 10, .get = get_resource_count, .aliases = "CPUCount,Count"}, \
    { \
        "TresName", "TRES Name", .width = 14, .get = get_resource_name \
    }

static const struct field use_fields[] = {
    CLUSTER_FIELDS,
    {"Accounts", "Account", .width = 15, .get = get_account, JSON("account")},
    {"Login", .width = 9, .get = get_login, JSON("user")},
    {"Proper", "Proper Name", .width = 15, .get = get_proper_name, JSON("proper_name")},
    {"WCKey", .width = 15, .get = get_wckey},
    {"Used", .width = TIME_WIDTH, .get = get_used},
    {"Energy", .width = TIME_WIDTH, .get = get_part},
    {0},
};

static const struct field cluster_fields[] = {
    CLUSTER_FIELDS,
    {"Allocated", .width = TIME_WIDTH, .get = get_part, .source = "allocated"},
    {"Down", .width = TIME_WIDTH, .get = get_part, .source = "down"},
    {"Idle", .width = TIME_WIDTH, .get = get_idle},
    {"OverCommitted", "Over Comm", .width = TIME_WIDTH, .get = get_part, .source = "overcommitted"},
    {"Planned", .width = TIME_WIDTH, .get = get_part, .source = "planned", .aliases = "Reserved"},
    {"PlannedDown", "PLND Down", .width = TIME_WIDTH, .get = get_part, .source = "planned_down"},
    {"Reported", .width = TIME_WIDTH, .get = get_reported},
    {0},
};

static const struct field reservation_fields[] = {
    CLUSTER_FIELDS,
    {"Name", .width = 9, .get = get_of_reservation, STORED("name")},
    {"ReservationId", "Id", .width = 8, .get = get_of_reservation, STORED("id")},
    {"Nodes", .width = 15, .get = get_of_reservation, STORED("nodes")},
    {"Start", .width = 19, .get = get_of_reservation, STORED_AS(TIME, "start_time")},
    {"End", .width = 19, .get = get_of_reservation, STORED_AS(TIME, "end_time")},
    {"TotalTime", .width = 11, .get = get_total_time},
    {"Allocated", .width = 20, .get = get_part, .source = "allocated"},
    {"Idle", .width = 20, .get = get_idle},
    {"TresTime", "TRES Time", .width = 20, .get = get_part, .source = "reported"},
    {0},
};

static const struct field job_fields[] = {
    {"Cluster", .width = 9, .get = get_cluster},
    {"Accounts", "Account", .width = 9, .get = get_account, JSON("account")},
    {"Wckey", .width = 9, .get = get_wckey},
    {0},
};

void table_describe(struct vocabulary *words)
{
    vocabulary_add_fields(words, "accounts, users and wckeys", use_fields);
    vocabulary_add_fields(words, "cluster Utilization", cluster_fields);
    vocabulary_add_fields(words, "reservations", reservation_fields);
    vocabulary_add_fields(words, "job sizes", job_fields);
}

layout *table_columns(UsageQuery__Shape shape, const char *format, GError **err)
{
    static const struct field *const fields[] = {
        [USAGE_QUERY__SHAPE__BY_USER] = use_fields,
        [USAGE_QUERY__SHAPE__BY_JOB_SIZE] = job_fields,
        [USAGE_QUERY__SHAPE__WHOLE_CLUSTER] = cluster_fields,
        [USAGE_QUERY__SHAPE__BY_RESERVATION] = reservation_fields,
    };
    g_autoptr(layout) columns = layout_new(fields[shape]);

    return layout_parse_names(columns, format, err) ? g_steal_pointer(&columns) : NULL;
}

static void add_size_columns(const struct report_contents *contents, layout *columns)
{
    static const struct field share = {"% of cluster", .width = 12, .get = get_share, JSON("share")};

    for (size_t i = 0; i < contents->sizes->len; i++) {
        struct size_field *size = ARENA_NEW(contents->pool, struct size_field, 1);

        *size = (struct size_field){{sizes_heading(contents, i), .width = JOB_SIZE_WIDTH, .get = get_size}, i};
        size->field.json_key = size->field.name;
        layout_add(columns, (struct column){&size->field, JOB_SIZE_WIDTH});
    }
    layout_add(columns, (struct column){&share, share.width});
}

/* A figure that is cut would mislead, so its column grows unless the format set its width. */
static void fit_column(const struct report_contents *contents, struct column *column, const GPtrArray *rows)
{
    const struct time_format *format = contents->settings->time_format;
    struct field_reader reader = {column->field};

    if (column->width != column->field->width)
        return;
    if (column->field->get == get_account && contents->settings->tree)
        column->width = TREE_WIDTH;
    if (column->width != TIME_WIDTH && column->width != JOB_SIZE_WIDTH)
        return;
    if (format->seconds && format->with_percentage)
        column->width = TIME_AND_PERCENTAGE_WIDTH;
    EACH_ITEM (const struct line, line, rows) {
        const char *text = field_read(&reader, line, (struct field_scope){contents->pool, .context = contents}).text;

        column->width = MAX(column->width, text ? (int)strlen(text) : 0);
    }
}

static void print_units(const struct report_contents *contents)
{
    const struct settings *settings = contents->settings;
    const char *unit = settings->time_format->title;

    if (contents->query->shape != USAGE_QUERY__SHAPE__BY_JOB_SIZE) {
        printf("Usage reported in %s%s\n",
               !settings->time_format->seconds                                                       ? ""
               : settings->resources || contents->query->shape == USAGE_QUERY__SHAPE__BY_RESERVATION ? "TRES "
                                                                                                     : "CPU ",
               unit);
        return;
    }
    if (settings->resources)
        printf("TRES type is %s\n", contents->query->resources[0]);
    if (settings->job_counts)
        printf("Units are in number of jobs ran\n");
    else
        printf("Time reported in %s\n", unit);
}

static void print_title(const struct report_contents *contents, const char *title)
{
    const UsageQuery *query = contents->query;
    g_autofree char *rule = g_strnfill(80, '-');
    g_autofree char *start = timestamp_format_standard(query->start_time);
    g_autofree char *last = timestamp_format_standard(query->end_time - 1);

    printf("%s\n%s %s - %s", rule, title, start, last);
    if (query->shape != USAGE_QUERY__SHAPE__WHOLE_CLUSTER && query->shape != USAGE_QUERY__SHAPE__BY_RESERVATION)
        printf(" (%" G_GINT64_FORMAT " secs)", query->end_time - query->start_time);
    printf("\n");
    print_units(contents);
    printf("%s\n", rule);
}

static bool print_json(const struct report_contents *contents, const char *title, const layout *columns,
                       const GPtrArray *rows, GError **err)
{
    const struct print_options options = {PRINT_JSON, .json_key = "rows", .follows_table = true, .context = contents};

    json_print_opening(json_pack("{ss sI sI}", "report", title, "start", (json_int_t)contents->query->start_time, "end",
                                 (json_int_t)contents->query->end_time));
    return printer_print(columns, options, rows, err);
}

bool table_print(const struct report_contents *contents, const char *title, layout *columns, GError **err)
{
    struct print_options options = contents->settings->accounting.print;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();

    EACH_ITEM (struct line, line, contents->lines)
        for (line->resource = 0; line->resource < line->page->n_resources; line->resource++)
            g_ptr_array_add(rows, arena_copy(contents->pool, line, sizeof *line));
    if (contents->query->shape == USAGE_QUERY__SHAPE__BY_JOB_SIZE)
        add_size_columns(contents, columns);
    if (contents->settings->json)
        return print_json(contents, title, columns, rows, err);
    for (size_t i = 0; i < columns->count; i++)
        fit_column(contents, &columns->columns[i], rows);
    if (!options.no_header)
        print_title(contents, title);
    options.context = contents;
    return printer_print(columns, options, rows, err);
}
