/* The sites in docs/examples do what their comments say. */
#include <math.h>

#include "tests/unit/cluster/accounts.h"

#define MINUTE 60
#define EXPECT(id, status) assert_string_equal(rig_status(rig, id), status)

static char *read_example(const char *site, const char *name)
{
    g_autofree char *path = g_build_filename(EXAMPLES_FOLDER, site, name, NULL);
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* The keys of sacctmgr that the examples use, with the fields that dbd makes of them. */
static const struct {
    const char *key, *field;
    bool is_limit;
} keys[] = {
    {"Priority", "priority"},
    {"GraceTime", "grace_seconds"},
    {"Preempt", "preempts"},
    {"UsageFactor", "usage_factor"},
    {"MaxWall", "max_wall", true},
    {"MaxJobsAccrue", "max_jobs_accrue", true},
    {"QOS", "qos"},
    {"DefaultQOS", "default_qos"},
    {"Fairshare", "shares"},
    {"Account", "account"},
};

static void set_keys(void *record, Limits *limits, char **words, arena *pool)
{
    for (; *words; words++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(keys) && !g_str_has_prefix(*words, arena_printf(pool, "%s=", keys[i].key)))
            i++;
        if (g_str_equal(*words, "set") || g_str_equal(*words, "Fairshare=parent"))
            continue;
        assert_in_range(i, 0, G_N_ELEMENTS(keys) - 1);
        rig_set_fields(keys[i].is_limit ? limits : record,
                       arena_printf(pool, "%s%s", keys[i].field, strchr(*words, '=')), pool);
    }
}

static Association *add_association(Policy *policy, const char *account, char **words, arena *pool)
{
    Association *association = PB_NEW(pool, association);
    association->id = policy->n_associations + 1;
    association->account = account;
    association->limits = PB_NEW(pool, limits);
    association->parent = 1;
    association->has_parent = association->id > 1;
    set_keys(association, association->limits, words, pool);
    PB_ADD(pool, policy, associations, association);
    return association;
}

static void add_user(Policy *policy, const char *name, char **words, arena *pool)
{
    Association *user = add_association(policy, NULL, words, pool);
    PB_SET(user, is_default, true);
    for (Association **other = policy->associations; *other != user; other++) {
        user->is_default &= g_strcmp0((*other)->user, name) != 0;
        if ((*other)->user || !g_str_equal((*other)->account, user->account))
            continue;
        user->parent = (*other)->id;
        user->limits = (*other)->limits;
        user->qos = (*other)->qos;
        user->n_qos = (*other)->n_qos;
        user->default_qos = (*other)->default_qos;
    }
    user->user = name;
}

static void obey(Policy *policy, const char *line, arena *pool)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    const char *name = arena_strdup(pool, words[2]);
    if (g_str_equal(words[1], "account")) {
        add_association(policy, name, words + 3, pool);
    } else if (g_str_equal(words[1], "user")) {
        add_user(policy, name, words + 3, pool);
    } else {
        Qos *qos = PB_NEW(pool, qos);
        qos->name = name;
        set_keys(qos, qos->limits = PB_NEW(pool, limits), words + 3, pool);
        PB_ADD(pool, policy, qos, qos);
    }
}

static struct rig *start_example(const char *site, const char *more_conf)
{
    g_autofree char *conf = g_strdup_printf("Include %s/%s/slurm.conf\n%s", EXAMPLES_FOLDER, site, more_conf);
    g_autofree char *commands = read_example(site, "policy.txt");
    g_auto(GStrv) lines = g_strsplit(commands, "\n", -1);
    struct rig *rig = rig_new(conf);
    Policy *policy = PB_NEW(rig->pool, policy);
    policy->cluster = site;
    policy->version = PB_NEW(rig->pool, position);
    add_association(policy, "root", (char *[]){NULL}, rig->pool);
    for (char **line = lines; *line; line++)
        if (**line && **line != '#')
            obey(policy, *line, rig->pool);
    rig_tell(rig, FROM_DBD, VERB__POLICY_PUT, policy);
    return rig;
}

static struct rig *start_fram(void)
{
    g_autofree char *islands = read_example("fram", "topology.conf");
    return start_example("fram", islands);
}

/* In one leap, for stretches in which nothing ends. */
static void skip_minutes(struct rig *rig, int64_t minutes)
{
    rig->now_ms += (minutes * MINUTE - 1) * 1000;
    rig_wait(rig, 1);
}

#define OPTIMIST "account=nn9999x partition=optimist "

TEST(on_fram_priority_starts_by_qos_and_rises_by_one_a_minute_for_a_week)
{
    static const struct {
        const char *fields;
        uint32_t first, last;
    } kinds[] = {
        {"qos=devel", 20000, 30080},
        {"", 19760, 29840},
        {"qos=unpri", 19040, 29120},
        {OPTIMIST, 1, 10080},
    };
    g_autoptr(test_rig) rig = start_fram();
    rig_control(rig, rig_submit(rig, "bin", "min_nodes=240 mem_per_node=0", NULL), JOB_CONTROL__ACTION__SUSPEND);
    uint32_t ids[G_N_ELEMENTS(kinds)];
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        ids[i] = rig_submit(rig, "daemon", kinds[i].fields, NULL);
        assert_int_equal(rig_view(rig, ids[i])->priority, kinds[i].first);
    }
    for (uint32_t minutes = 1; minutes < 30; minutes++) {
        skip_minutes(rig, 1);
        assert_int_equal(rig_view(rig, ids[1])->priority, kinds[1].first + minutes);
    }
    skip_minutes(rig, 20000);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        assert_int_equal(rig_view(rig, ids[i])->priority, kinds[i].last);
}

TEST(on_fram_a_job_may_be_delayed_until_its_priority_is_20000)
{
    static const struct {
        const char *qos;
        int minutes;
    } kinds[] = {{"devel", 0}, {"normal", 4 * 60}, {"unpri", 16 * 60}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(test_rig) rig = start_fram();
        rig_submit(rig, "bin", "time_limit=2000", NULL);
        rig_submit(rig, "daemon", arena_printf(rig->pool, "min_nodes=240 qos=%s", kinds[i].qos), NULL);
        if (kinds[i].minutes) {
            skip_minutes(rig, kinds[i].minutes - 1);
            uint32_t early = rig_submit(rig, "bin", "qos=unpri time_limit=3000", NULL);
            EXPECT(early, "RUNNING c1-2");
            rig_exit(rig, early, 0);
            skip_minutes(rig, 1);
        }
        EXPECT(rig_submit(rig, "bin", "qos=unpri time_limit=3000", NULL), "PENDING Priority");
        EXPECT(rig_submit(rig, "bin", "qos=unpri time_limit=60", NULL), "RUNNING c1-2");
    }
}

TEST(on_fram_only_ten_jobs_of_a_user_in_a_project_gain_age)
{
    g_autoptr(test_rig) rig = start_fram();
    rig_submit(rig, "bin", "min_nodes=240", NULL);
    uint32_t ids[11];
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        ids[i] = rig_submit(rig, "daemon", "", NULL);
    uint32_t colleague = rig_submit(rig, "bin", "", NULL), elsewhere = rig_submit(rig, "daemon", OPTIMIST, NULL);
    skip_minutes(rig, 5);

    assert_int_equal(rig_view(rig, ids[9])->priority, 19765);
    assert_int_equal(rig_view(rig, ids[10])->priority, 19760);
    assert_int_equal(rig_view(rig, colleague)->priority, 19765);
    assert_int_equal(rig_view(rig, elsewhere)->priority, 5);
    rig_cancel(rig, ids[0]);
    skip_minutes(rig, 5);
    assert_int_equal(rig_view(rig, ids[10])->priority, 19765);
}

TEST(on_fram_jobs_keep_to_an_island_and_optimists_make_way)
{
    g_autoptr(test_rig) rig = start_fram();
    for (int island = 1; island <= 3; island++)
        EXPECT(rig_submit(rig, "bin", "min_nodes=50", NULL), arena_printf(rig->pool, "RUNNING c%d-[1-50]", island));
    uint32_t optimist = rig_submit(rig, "daemon", OPTIMIST "min_nodes=60", NULL);
    EXPECT(optimist, "RUNNING c4-[1-60]");

    uint32_t normal = rig_submit(rig, "bin", "min_nodes=40", NULL);
    rig_wait(rig, 2 * MINUTE);
    EXPECT(normal, "RUNNING c4-[1-40]");
    assert_int_equal(rig_view(rig, optimist)->run, 1);
}

static double fairshare_of(struct rig *rig, const char *user)
{
    uint32_t id = rig_submit(rig, user, "qos=windfall", NULL);
    double factor = rig_view(rig, id)->priority / 1e8;
    rig_cancel(rig, id);
    return factor;
}

TEST(at_noaa_a_project_stands_by_its_recent_use_and_windfall_is_free)
{
    g_autoptr(test_rig) rig = start_example("noaa", "");
    uint32_t first = rig_submit(rig, "daemon", "tasks=320", NULL);
    uint32_t free = rig_submit(rig, "games", "tasks=320 qos=windfall", NULL);
    skip_minutes(rig, 60);
    rig_exit(rig, first, 0);
    rig_exit(rig, free, 0);
    skip_minutes(rig, 5);

    /* ocean has made all the use, with three quarters of the shares; bin shares daemon's lot. */
    assert_float_equal(fairshare_of(rig, "bin"), pow(2, -1 / 0.75), 1e-3);
    assert_float_equal(fairshare_of(rig, "games"), 1, 1e-3);
    assert_float_equal(fairshare_of(rig, "nobody"), 0, 1e-3);

    /* A day on, the same use by storms counts twice as much as ocean's. */
    skip_minutes(rig, 23 * 60 - 5);
    uint32_t second = rig_submit(rig, "games", "tasks=320", NULL);
    skip_minutes(rig, 60);
    rig_exit(rig, second, 0);
    skip_minutes(rig, 5);
    assert_float_equal(fairshare_of(rig, "daemon"), pow(2, -(1.0 / 3) / 0.75), 1e-3);
    assert_float_equal(fairshare_of(rig, "games"), pow(2, -(2.0 / 3) / 0.25), 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_fram_priority_starts_by_qos_and_rises_by_one_a_minute_for_a_week),
        cmocka_unit_test(on_fram_a_job_may_be_delayed_until_its_priority_is_20000),
        cmocka_unit_test(on_fram_only_ten_jobs_of_a_user_in_a_project_gain_age),
        cmocka_unit_test(on_fram_jobs_keep_to_an_island_and_optimists_make_way),
        cmocka_unit_test(at_noaa_a_project_stands_by_its_recent_use_and_windfall_is_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
