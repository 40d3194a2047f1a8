#include "tests/unit/unit.h"

#include "cli/option/keyword.h"
#include "cli/submit/directives.h"
#include "common/job/ref.h"

struct sample {
    const char *name;
    const char *jobs;
    const char *wait;
    uint32_t nodes;
    unsigned verbose;
    bool all;
};

#define FIELD(member) offsetof(struct sample, member)

static const struct option_row sample_rows[] = {
    {"name|label", 'n', "NAME", option_text, FIELD(name), "", "_NAME"},
    {"nodes", 'N', "N", option_number, FIELD(nodes), ""},
    {"jobs", 'j', "JOBS", option_list, FIELD(jobs), "", "_JOBS"},
    {"wait", 'w', "[SECONDS]", option_text, FIELD(wait), ""},
    {"verbose", 'v', NULL, option_tally, FIELD(verbose), ""},
    {"all", 'a', NULL, option_flag, FIELD(all), "", "_ALL"},
    {NULL},
};

static const struct option_syntax sample_syntax = {
    .operands = "[WORD...]", .tables = {{sample_rows}}, .lacking = "burst/B", .variable_prefix = "SAMPLE"};

static void add_if(GString *out, const char *key, const char *value)
{
    if (value)
        g_string_append_printf(out, "%s=%s ", key, value);
}

/* What was understood, or the error. */
static const char *parse(const char *line, arena *pool)
{
    g_autoptr(GError) err = NULL;
    struct sample sample = {0};
    char **operands = option_parse(&sample_syntax, keyword_split_line(line, pool, NULL), &sample, pool, &err);
    if (!operands)
        return arena_strdup(pool, err->message);
    GString *out = g_string_new(NULL);
    add_if(out, "name", sample.name);
    add_if(out, "jobs", sample.jobs);
    add_if(out, "wait", sample.wait);
    add_if(out, "nodes", sample.nodes ? arena_printf(pool, "%u", sample.nodes) : NULL);
    add_if(out, "verbose", sample.verbose ? arena_printf(pool, "%u", sample.verbose) : NULL);
    add_if(out, "all", sample.all ? "yes" : NULL);
    for (; *operands; operands++)
        add_if(out, "word", *operands);
    return g_strchomp(arena_adopt(pool, g_string_free(out, false)));
}

TEST(options_are_understood_in_every_spelling)
{
    static const char *const cases[][2] = {
        {"--name=x", "name=x"},
        {"--na x", "name=x"},
        {"--lab=x", "name=x"},
        {"-nx -n y", "name=y"},
        {"-avvn x", "name=x verbose=2 all=yes"},
        {"-n --all", "name=--all"},
        {"-j1 --jobs 2,3", "jobs=1,2,3"},
        {"--wait 5", "wait= word=5"},
        {"-w5", "wait=5"},
        {"one -N2 two", "nodes=2 word=one word=two"},
        {"- -- -a", "word=- word=-a"},
        {"--n=1", "option '--n=1' is ambiguous; possibilities: '--name' '--nodes'"},
        {"--nothing", "unrecognized option '--nothing'"},
        {"--=1", "unrecognized option '--=1'"},
        {"-z", "invalid option -- 'z'"},
        {"--name", "option '--name' requires an argument"},
        {"--all=1", "option '--all' takes no value"},
        {"--burst=1", "option '--burst' is not supported"},
        {"-B", "option '-B' is not supported"},
    };
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(parse(cases[i][0], pool), cases[i][1]);
    assert_true(g_str_has_prefix(parse("-Nx", pool), "Invalid --nodes specification: "));
}

TEST(the_command_line_replaces_the_environment)
{
    g_autoptr(arena) pool = arena_new();
    g_setenv("SAMPLE_NAME", "inherited", true);
    g_setenv("SAMPLE_JOBS", "7", true);
    g_setenv("SAMPLE_ALL", "0", true);

    assert_string_equal(parse("", pool), "name=inherited jobs=7");
    assert_string_equal(parse("-j8 -n own", pool), "name=own jobs=8");

    g_unsetenv("SAMPLE_NAME");
    g_unsetenv("SAMPLE_JOBS");
    g_unsetenv("SAMPLE_ALL");
}

TEST(a_keyword_in_full_beats_an_abbreviation)
{
    static const struct {
        const char *names;
    } rows[] = {{"TimeM*in"}, {"Time*Limit|Wall"}, {"NodeList"}, {"Node"}};

    assert_ptr_equal(KEYWORD_FIND("time", rows), &rows[1]);
    assert_ptr_equal(KEYWORD_FIND("TIMEM", rows), &rows[0]);
    assert_ptr_equal(KEYWORD_FIND("w", rows), &rows[1]);
    assert_ptr_equal(KEYWORD_FIND("no", rows), &rows[2]);
    assert_ptr_equal(KEYWORD_FIND("node", rows), &rows[3]);
    assert_null(KEYWORD_FIND("tim", rows));
    assert_null(KEYWORD_FIND("nodes", rows));
    assert_null(KEYWORD_FIND("", rows));
}

TEST(job_references_read_back_as_they_were_written)
{
    static const char *const valid[] = {"12", "12_3", "12_[3-5,9]", "12+1", "12.0", "12_3.batch", "12+1.extern"};
    static const char *const invalid[] = {"", "0", "x", "12_", "12_[3", "12_[5-3]", "12+", "12.", "12.x", "4294967296"};
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(valid); i++)
        assert_string_equal(job_ref_format(job_ref_parse(valid[i], pool, NULL), pool), valid[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(invalid); i++)
        assert_null(job_ref_parse(invalid[i], pool, NULL));

    JobFilter filter = JOB_FILTER__INIT;
    assert_true(job_ref_parse_list("1,2_[3,4%2], 5", &filter, pool, NULL));
    assert_int_equal(filter.n_jobs, 3);
    assert_string_equal(filter.jobs[1]->tasks, "3,4");
}

static const struct option_syntax job_syntax = {
    .tables = {{job_resource_options}, {job_general_options}, {job_process_options}, {job_batch_options}},
    .options_first = true};

/* NULL, with err set, if the script is refused. */
static const JobSpec *read_script(const char *header, size_t component, arena *pool, GError **err)
{
    const char *script = arena_printf(pool, "#!/bin/sh\n%s\ntrue\n#SBATCH --comment=late\n", header);
    struct components *components = ARENA_NEW(pool, struct components, 1);
    struct job_options *options = ARENA_NEW(pool, struct job_options, 1);
    if (!directives_read(&job_syntax, script, components, pool, err) ||
        !directives_read_pbs(&job_syntax, script, components, pool, err) ||
        !components_apply(components, component, options, pool, err))
        return NULL;
    return &options->spec;
}

TEST(directives_that_mean_the_same_give_the_same_job)
{
    static const char *const cases[][2] = {
        {"#SBATCH --mem=4992# total", "#SBATCH --mem 4992M"},
        {"#SBATCH -J \"a#b\" # note  ", "#SBATCH -J 'a#b'"},
        {"#SBATCH -p short --mem 16gb -N 1", "#SBATCH --partition=short\n\n# why\n#SBATCH --mem=16384 --nodes=1-1"},
        {"#SBATCH\t--mem 1G\n#SBATCH", "#SBATCH--mem=1g"},
        {"#SBATCH --out F --tasks-per-node=8 --job=n", "#SBATCH -oF --ntasks-per-node 8 -Jn"},
        {"#SBATCH -J\n#SBATCH next", "#SBATCH -J next"},
        {"#SBATCH -t 1 -t 0-20", "#SBATCH --time 20:00:00"},
        {"#SBATCH -t 0", "#SBATCH -t UNLIMITED"},
        {"#SBATCH --mem=500K", "#SBATCH --mem=1"},
        {"#SBATCH --mail-type=fail --mail-type=End", "#SBATCH --mail-type=END,FAIL"},
        {"#SBATCH --signal=b:usr2", "#SBATCH --signal B:12@60"},
        {"##SBATCH -N2\n#SBACTH -N2\n#sbatch -N2\n# SBATCH -N2\n  #SBATCH -N2", ""},
        {"#PBS -N foo\n#PBS -l nodes=2:ppn=4,walltime=1:30:00", "#SBATCH -J foo -N2 --ntasks-per-node=4 -n8 -t90"},
        {"#PBS -q old -m ae -V\n#SBATCH -p new", "#SBATCH -p new --mail-type=END,FAIL"},
    };
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const JobSpec *spec = read_script(cases[i][0], 0, pool, NULL);
        assert_non_null(spec);
        assert_null(spec->comment);
        g_autoptr(GBytes) written = pb_pack(spec);
        g_autoptr(GBytes) plain = pb_pack(read_script(cases[i][1], 0, pool, NULL));
        if (!g_bytes_equal(written, plain))
            fail_msg("%s", cases[i][0]);
    }
}

TEST(a_bad_directive_is_refused_with_its_cause_and_slurms_status)
{
    static const struct {
        const char *options;
        const char *message;
        int status;
    } cases[] = {
        {"--cpus=2", "option '--cpus=2' is ambiguous", 255},
        {"--job_name=x", "unrecognized option '--job_name=x'", 255},
        {"--time= 10", "Invalid --time specification", 255},
        {"--time = 10:00", "Invalid --time specification", 255},
        {"-t 1h", "Invalid --time specification", 255},
        {"-o a .err", "Invalid directive found in batch script: .err", 255},
        {"--exclusive user", "Invalid directive found in batch script: user", 255},
        {"--mem=1.5G", "Invalid --mem specification", 255},
        {"--mem=4GiB", "Invalid --mem specification", 255},
        {"-N 3-2", "Invalid --nodes specification", 255},
        {"--mail-type=SOON", "\"SOON\" is none of", 255},
        {"--mem=1 --mem-per-cpu=1", "mutually exclusive", 1},
        {"-n $N", "Invalid numeric value \"$N\" for --ntasks", 1},
        {"-c 4.0", "Invalid numeric value \"4.0\" for --cpus-per-task", 1},
        {"-J \"open", "line 2: Unmatched quote", 1},
    };
    g_autoptr(arena) pool = arena_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) err = NULL;
        assert_null(read_script(arena_printf(pool, "#SBATCH %s", cases[i].options), 0, pool, &err));
        if (!strstr(err->message, cases[i].message))
            fail_msg("%s: %s", cases[i].options, err->message);
        assert_int_equal(components_exit_status(err), cases[i].status);
    }
}

TEST(a_later_component_keeps_the_account_but_not_the_resources)
{
    g_autoptr(arena) pool = arena_new();
    const JobSpec *second = read_script("#SBATCH -A phys -n4 --mem=1G\n#SBATCH hetjob\n#SBATCH -N2", 1, pool, NULL);

    assert_string_equal(second->account, "phys");
    assert_int_equal(second->min_nodes, 2);
    assert_false(second->has_tasks);
    assert_false(second->has_mem_per_node);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_are_understood_in_every_spelling),
        cmocka_unit_test(the_command_line_replaces_the_environment),
        cmocka_unit_test(a_keyword_in_full_beats_an_abbreviation),
        cmocka_unit_test(job_references_read_back_as_they_were_written),
        cmocka_unit_test(directives_that_mean_the_same_give_the_same_job),
        cmocka_unit_test(a_bad_directive_is_refused_with_its_cause_and_slurms_status),
        cmocka_unit_test(a_later_component_keeps_the_account_but_not_the_resources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
