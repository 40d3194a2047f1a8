/* Formats, styles and sorting, on a small table of jobs. */
#include "tests/unit/unit.h"

#include <jansson.h>
#include <stdlib.h>

#include "cli/print/printer.h"
#include "common/base/pb.h"
#include "common/client/table/sorting.h"
#include "proto/job.pb-c.h"

static struct cell get_share(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_decimal(((const JobView *)row)->id / 8.0, 3);
}

static struct cell rank_nodes(const void *row, const struct field_scope *scope)
{
    return cell_natural(((const JobView *)row)->nodes, scope->pool);
}

static const struct field fields[] = {
    {"JobID", NULL, 'i', -6, STORED("id")},
    {"JobName", NULL, 'j', 8, STORED("spec.name"), .aliases = "name"},
    {"Timelimit", NULL, 'l', 10, STORED_AS(MINUTES, "spec.time_limit"), NEW_LINE},
    {"Memory", NULL, 'm', 6, STORED_AS(MEGABYTES, "spec.mem_per_node")},
    {"Start", NULL, 'S', 19, STORED_AS(TIME, "start_time"), .unset = "Unknown", NEW_LINE},
    {"NodeList", NULL, 'N', 8, STORED("nodes"), .rank = rank_nodes, .shortest = 5},
    {"Share", NULL, 0, 6, get_share},
    {0},
};

static JobView *add_job(GPtrArray *jobs, arena *pool, uint32_t id, const char *name, uint32_t minutes)
{
    JobView *job = PB_NEW(pool, job_view);

    job->id = id;
    job->spec = PB_NEW(pool, job_spec);
    job->spec->name = name;
    PB_SET(job->spec, time_limit, minutes);
    g_ptr_array_add(jobs, job);
    return job;
}

static GPtrArray *two_jobs(arena *pool)
{
    GPtrArray *jobs = g_ptr_array_new();
    JobView *first = add_job(jobs, pool, 9, "simulation", 1440);

    PB_SET(first->spec, mem_per_node, 2048);
    PB_SET(first, start_time, 86400);
    first->nodes = "n10";
    add_job(jobs, pool, 10, "größe", UNLIMITED)->nodes = "n9";
    return jobs;
}

typedef bool format_parser(layout *columns, const char *format, GError **err);

static char *print(const GPtrArray *jobs, format_parser *parse, const char *format, struct print_options options)
{
    g_autoptr(layout) columns = layout_new(fields);
    char *text = NULL;
    size_t size = 0;

    options.stream = open_memstream(&text, &size);
    assert_true(parse(columns, format, NULL));
    assert_true(printer_print(columns, options, jobs, NULL));
    fclose(options.stream);
    return text;
}

TEST(each_style_prints_as_slurm_does)
{
    static const struct {
        format_parser *parse;
        const char *format;
        struct print_options options;
        const char *expected;
    } cases[] = {
        {layout_parse_letters,
         " %.3i|%4j|%j 5%% %",
         {PRINT_FORMATTED},
         " Job|JobN|JobName 5% \n   9|simu|simulation 5% \n  10|größ|größe 5% \n"},
        {layout_parse_letters,
         "%.4l %m %S",
         {PRINT_FORMATTED, true},
         "1-00:00:00 2G 1970-01-02T00:00:00\nUNLIMITED  Unknown\n"},
        {layout_parse_long,
         "jobid,NAME:.6|,share:\x1f,",
         {PRINT_FORMATTED, true},
         "9                   simula|1.125\x1f\n10                   größe|1.250\x1f\n"},
        {layout_parse_names,
         "jobi,name,time%-9,start%10",
         {PRINT_RULED},
         "JobID   JobName Timelimit      Start \n------ -------- --------- ---------- \n"
         "9      simulat+ 1-00:00:00 1970-01-02 \n10        größe UNLIMITED    Unknown \n"},
        {layout_parse_names, "jobid%1", {PRINT_RULED, true}, "9 \n10 \n"},
        {layout_parse_names, "jobid,jobname%3", {PRINT_PARSABLE}, "JobID|JobName|\n9|simulation|\n10|größe|\n"},
        {layout_parse_names, "jobid,mem", {PRINT_PARSABLE2, true, "^|^"}, "9^|^2G\n10^|^\n"},
        {layout_parse_names,
         "jobid,time,mem",
         {PRINT_RECORDS},
         "JobID=9\n   Timelimit=1-00:00:00 Memory=2G\n\nJobID=10\n   Timelimit=UNLIMITED\n\n"},
        {layout_parse_names,
         "jobid,time,mem",
         {PRINT_ONE_LINERS},
         "JobID=9 Timelimit=1-00:00:00 Memory=2G\nJobID=10 Timelimit=UNLIMITED\n"},
    };
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) jobs = two_jobs(pool);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = print(jobs, cases[i].parse, cases[i].format, cases[i].options);

        assert_string_equal(text, cases[i].expected);
    }
}

TEST(json_keeps_the_types_of_cells)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) jobs = two_jobs(pool);
    g_autofree char *text =
        print(jobs, layout_parse_names, "all", (struct print_options){PRINT_JSON, .json_key = "jobs"});
    json_auto_t *document = json_loads(text, 0, NULL);
    json_auto_t *expected =
        json_pack("[{si ss si si si ss sf} {si ss sn sn sn ss sf}]", "job_id", 9, "job_name", "simulation", "timelimit",
                  1440, "memory", 2048, "start", 86400, "node_list", "n10", "share", 1.125, "job_id", 10, "job_name",
                  "größe", "timelimit", "memory", "start", "node_list", "n9", "share", 1.25);

    assert_true(json_equal(json_object_get(document, "jobs"), expected));
}

TEST(no_style_lets_a_control_character_through)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();

    add_job(jobs, pool, 1, "\033[2J\r\n2 forged\xff\xc2\x9b", 1);
    for (enum print_style style = PRINT_RULED; style <= PRINT_JSON; style++) {
        g_autofree char *text =
            print(jobs, layout_parse_names, "name%30", (struct print_options){style, .json_key = "jobs"});

        assert_non_null(strstr(text, "forged"));
        assert_null(strpbrk(text, "\033\r\xff\x9b"));
        assert_null(strstr(text, "\n2 forged"));
    }
}

TEST(rows_survive_the_ends_of_pages)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_autoptr(GString) expected = g_string_new(NULL);

    for (uint32_t id = 1; id <= 5000; id++) {
        add_job(jobs, pool, id, "job", 1);
        g_string_append_printf(expected, "%40u job\n", id);
    }

    g_autofree char *text =
        print(jobs, layout_parse_letters, "%.40i %j", (struct print_options){PRINT_FORMATTED, true});

    assert_string_equal(text, expected->str);
}

TEST(a_full_disk_is_an_error)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) jobs = two_jobs(pool);
    g_autoptr(layout) columns = layout_new(fields);
    g_autoptr(GError) err = NULL;
    FILE *full = fopen("/dev/full", "we");

    layout_add_all(columns);
    assert_false(printer_print(columns, (struct print_options){.stream = full}, jobs, &err));
    assert_string_equal(err->message, "could not write the output: No space left on device");
    fclose(full);
}

TEST(bad_formats_are_refused_by_name)
{
    static const struct {
        format_parser *parse;
        const char *format;
        const char *named;
    } cases[] = {
        {layout_parse_letters, "%i %.5k", "\"%.5k\""},
        {layout_parse_letters, "%.5", "\"%.5\""},
        {layout_parse_letters, "%99999999999999999999999i", "at most 10000"},
        {layout_parse_long, "jobid,jobn", "\"jobn\""},
        {layout_parse_long, "jobid:10001", "at most 10000"},
        {layout_parse_names, "colour", "Invalid field requested: \"colour\""},
        {layout_parse_names, "node", "\"node\""},
        {layout_parse_names, "jobid%wide", "width of field JobID"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(layout) columns = layout_new(fields);
        g_autoptr(GError) err = NULL;

        assert_false(cases[i].parse(columns, cases[i].format, &err));
        assert_non_null(strstr(err->message, cases[i].named));
    }
}

TEST(rows_sort_by_value_and_not_by_wording)
{
    static const struct {
        const char *order;
        uint32_t first;
    } cases[] = {{"i", 9},   {"-i", 10}, {"-share", 10}, {"+j", 10},  {"l", 9},
                 {"-l", 10}, {"m", 10},  {"N", 10},      {"-S,j", 9}, {"", 9}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(arena) pool = arena_new();
        g_autoptr(GPtrArray) jobs = two_jobs(pool);
        struct sorting order = {0};

        assert_true(sorting_parse(&order, fields, cases[i].order, NULL));
        sorting_apply(&order, jobs, NULL);
        assert_int_equal(((const JobView *)jobs->pdata[0])->id, cases[i].first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_style_prints_as_slurm_does),
        cmocka_unit_test(json_keeps_the_types_of_cells),
        cmocka_unit_test(no_style_lets_a_control_character_through),
        cmocka_unit_test(rows_survive_the_ends_of_pages),
        cmocka_unit_test(a_full_disk_is_an_error),
        cmocka_unit_test(bad_formats_are_refused_by_name),
        cmocka_unit_test(rows_sort_by_value_and_not_by_wording),
    };

    setenv("TZ", "UTC", true);
    unsetenv("SLURM_TIME_FORMAT");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
