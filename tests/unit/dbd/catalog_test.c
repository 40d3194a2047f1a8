/* Values, the syntax of dumps, and loading and dumping a catalog, all without a database. */
#include "tests/unit/unit.h"

#include "dbd/admin/actions.h"
#include "dbd/admin/cascade.h"
#include "dbd/admin/check.h"
#include "dbd/admin/dump.h"
#include "dbd/admin/dump_line.h"
#include "dbd/catalog/create.h"
#include "dbd/catalog/tree.h"

#define EQUAL TERM__FORM__EQUAL
#define ADD TERM__FORM__ADD
#define REMOVE TERM__FORM__REMOVE

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

TEST(a_setting_gives_one_spelling_of_its_value)
{
    static const struct {
        const char *before;
        struct clause clause;
        const char *after;
    } cases[] = {
        {NULL, {ATTR_MAX_WALL, EQUAL, "1-02:00:30"}, "1561"},
        {"5", {ATTR_MAX_JOBS, EQUAL, "-1"}, NULL},
        {"5", {ATTR_MAX_JOBS, EQUAL, "0"}, "0"},
        {"5", {ATTR_SHARES, EQUAL, "-1"}, "1"},
        {"5", {ATTR_SHARES, EQUAL, "Parent"}, NULL},
        {"5", {ATTR_SHARES, EQUAL, PARENT_SHARES}, NULL},
        {"cpu=4,node=2", {ATTR_GROUP_TRES, EQUAL, "Mem=2G,cpu=-1"}, "mem=2048,node=2"},
        {"cpu=4", {ATTR_GROUP_TRES, EQUAL, "cpu=-1"}, NULL},
        {NULL, {ATTR_QOS, EQUAL, "Low,high,low"}, "high,low"},
        {NULL, {ATTR_QOS, ADD, "b,a"}, "+a,+b"},
        {"+a,+b", {ATTR_QOS, REMOVE, "a"}, "-a,+b"},
        {"a,b", {ATTR_QOS, EQUAL, "-a,+c"}, "b,c"},
        {"a", {ATTR_QOS, REMOVE, "a"}, ""},
        {"a", {ATTR_QOS, EQUAL, ""}, NULL},
        {"NoDecay", {ATTR_FLAGS, ADD, "deny"}, "DenyOnLimit,NoDecay"},
        {NULL, {ATTR_ADMIN_LEVEL, EQUAL, "admin"}, "Administrator"},
        {"Operator", {ATTR_ADMIN_LEVEL, EQUAL, "none"}, NULL},
        {NULL, {ATTR_FEDERATION_STATE, EQUAL, "drain"}, "DRAIN"},
        {NULL, {ATTR_USAGE_FACTOR, EQUAL, "0"}, "0.000000"},
        {NULL, {ATTR_GRACE_TIME, EQUAL, "90"}, "90"},
        {NULL, {ATTR_PREEMPT_EXEMPT_TIME, EQUAL, "5"}, "300"},
    };
    g_autoptr(arena) pool = arena_new();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *value = cases[i].before;

        assert_true(value_apply(pool, cases[i].clause, &value, NULL));
        if (g_strcmp0(value, cases[i].after) != 0)
            fail_msg("\"%s\" gave \"%s\"", cases[i].clause.text, value ? value : "nothing");
    }
}

TEST(a_bad_value_is_refused_by_name)
{
    static const struct clause cases[] = {
        {ATTR_MAX_JOBS, EQUAL, "-2"},
        {ATTR_MAX_JOBS, EQUAL, "4294967296"},
        {ATTR_MAX_JOBS, EQUAL, "3x"},
        {ATTR_MAX_JOBS, ADD, "1"},
        {ATTR_MAX_WALL, EQUAL, "9999999999"},
        {ATTR_GROUP_TRES, EQUAL, "cpu=-4"},
        {ATTR_GROUP_TRES, EQUAL, "cpus=4"},
        {ATTR_GROUP_TRES, EQUAL, "cpu=99999999999999999999"},
        {ATTR_USAGE_FACTOR, EQUAL, "nan"},
        {ATTR_FLAGS, EQUAL, "Fast"},
        {ATTR_QOS, EQUAL, "a,+"},
        {ATTR_ACCOUNT, EQUAL, "a|b"},
        {ATTR_ACCOUNT, EQUAL, "a:b"},
        {ATTR_USER, EQUAL, "o'brien"},
    };
    g_autoptr(arena) pool = arena_new();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) err = NULL;
        const char *value = NULL;

        assert_false(value_apply(pool, cases[i], &value, &err));
        assert_holds(err->message, attributes[cases[i].attribute].name);
        assert_holds(err->message, cases[i].text);
    }
}

TEST(every_attribute_is_found_by_its_name)
{
    for (enum attribute attribute = ATTR_NAME; attribute < ATTRIBUTES; attribute++)
        assert_ptr_equal(attribute_find(attributes[attribute].name, attributes[attribute].kinds),
                         &attributes[attribute]);
}

TEST(a_colon_may_be_part_of_a_value)
{
    g_autoptr(arena) pool = arena_new();
    struct dump_line line;

    assert_true(dump_line_parse(
        pool, " account - a : Org='O'Neill: lab':GrpTRES=gres/gpu:a100=2:MaxWall=1:00:00:QOS+=x # y", &line, NULL));

    assert_string_equal(line.name, "a");
    assert_int_equal(line.n_terms, 4);
    assert_string_equal(line.terms[0]->value, "O'Neill: lab");
    assert_string_equal(line.terms[1]->value, "gres/gpu:a100=2");
    assert_string_equal(line.terms[2]->value, "1:00:00");
    assert_string_equal(line.terms[3]->value, "x");
    assert_int_equal(line.terms[3]->form, ADD);
}

static const char *random_text(arena *pool, GRand *random)
{
    static const char letters[] = "a'\":# |=,\\";
    const int length = g_rand_int_range(random, 1, 8);
    char *text = arena_alloc(pool, length + 1);

    for (int i = 0; i < length; i++)
        text[i] = letters[g_rand_int_range(random, 0, sizeof letters - 1)];
    return text;
}

TEST(quoted_text_reads_back_the_same)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < 5000; i++) {
        const char *text = random_text(pool, random);
        g_autoptr(GString) written = g_string_new("Account - a:Description=");
        struct dump_line line;

        dump_line_quote(written, text);
        g_string_append(written, ":Fairshare=1");
        assert_true(dump_line_parse(pool, written->str, &line, NULL));
        assert_int_equal(line.n_terms, 2);
        assert_string_equal(line.terms[0]->value, text);
    }
}

static policy_catalog *new_system(arena *pool)
{
    policy_catalog *catalog = catalog_new(pool);

    create_named(catalog, KIND_ACCOUNT, ROOT);
    create_named(catalog, KIND_QOS, NORMAL);
    return catalog;
}

/* As if the catalog had been stored and read again. */
static void forget_changes(policy_catalog *catalog)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        EACH_RECORD (record, catalog->records[kind]) {
            record->id = 1;
            record->line = 0;
            record->is_touched = false;
        }
    g_ptr_array_set_size(catalog->touched, 0);
}

static bool load(policy_catalog *catalog, const char *text, GError **err)
{
    AdminEdit edit = ADMIN_EDIT__INIT;

    edit.file_name = "file";
    edit.file_text = text;
    forget_changes(catalog);
    if (!action_load(catalog, &edit, err))
        return false;
    cascade_changes(catalog);
    return check_policy(catalog, err);
}

TEST(a_bad_file_is_refused_at_its_line)
{
    static const struct {
        const char *text;
        unsigned line;
        const char *reason;
    } cases[] = {
        {"Account - a", 1, "a Cluster line must come"},
        {"Cluster - c\n\nAcount - a", 3, "not \"Acount\""},
        {"Cluster - c\nAccount a", 2, "not of the form"},
        {"Cluster - c\nAccount - 'a", 2, "not closed"},
        {"Cluster - c\nAccount - a:Colour=red", 2, "Colour"},
        {"Cluster - c\nAccount - a:MaxJobs", 2, "NAME=VALUE"},
        {"Cluster - c\nAccount - a:MaxJobs=-3", 2, "-3"},
        {"Cluster - c\nParent - ghost", 2, "ghost"},
        {"Cluster - c\nCluster - d", 2, "second Cluster"},
        {"Cluster - c\nUser - u:DefaultAccount=a\nAccount - a", 2, "not associated"},
        {"Cluster - c\nAccount - a\nParent - a\nAccount - a", 4, "line 2 puts it"},
        {"Cluster - c\nParent - low\nAccount - top", 3, "cycle"},
        {"QOS - a:Preempt=a\nCluster - c", 1, "preemption loop"},
        {"# notes\rCluster - c\n", 1, "carriage return"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(arena) pool = arena_new();
        g_autoptr(policy_catalog) catalog = new_system(pool);
        g_autoptr(GError) err = NULL;

        assert_true(load(catalog, "Cluster - c\nAccount - top\nParent - top\nAccount - low", NULL));
        assert_false(load(catalog, cases[i].text, &err));
        assert_holds(err->message, cases[i].reason);
        assert_int_equal(catalog->line, cases[i].line);
    }
}

TEST(a_tree_that_is_too_deep_is_refused)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(policy_catalog) catalog = new_system(pool);
    g_autoptr(GString) text = g_string_new("Cluster - c\n");
    g_autoptr(GError) err = NULL;

    for (int depth = 1; depth <= MAX_TREE_DEPTH; depth++)
        g_string_append_printf(text, "Account - a%d\nParent - a%d\n", depth, depth);
    assert_true(load(catalog, text->str, NULL));
    assert_false(load(catalog, g_string_append(text, "Account - last")->str, &err));
    assert_holds(err->message, "levels deep");
}

TEST(max_limits_and_qos_are_inherited_and_group_limits_are_not)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(policy_catalog) catalog = new_system(pool);

    assert_true(load(catalog,
                     "Cluster - c:MaxJobs=9:MaxTRES=cpu=8,node=2\nAccount - a:GrpJobs=3:MaxTRES=cpu=4:QOS+=high,low\n"
                     "Parent - a\nUser - u:QOS=-normal",
                     NULL));

    const char *const *effective = catalog_default(catalog, KIND_ASSOCIATION, "u", "c")->node->effective;
    assert_string_equal(effective[ATTR_MAX_JOBS], "9");
    assert_string_equal(effective[ATTR_MAX_TRES], "cpu=4,node=2");
    assert_string_equal(effective[ATTR_QOS], "high,low");
    assert_null(effective[ATTR_GROUP_JOBS]);
}

static void append_random_options(GString *text, GRand *random)
{
    static const char *const options[] = {":Fairshare=parent", ":Share=7",    ":MaxJobs=0",
                                          ":MaxWall=2-0",      ":QOS+=high",  ":QOS=low,high",
                                          ":QOS-=normal",      ":GrpCPUs=12", ":GrpTRES=mem=1.5G,gres/gpu:a100=2",
                                          ":Priority=3"};

    while (g_rand_boolean(random))
        g_string_append(text, options[g_rand_int_range(random, 0, G_N_ELEMENTS(options))]);
    g_string_append_c(text, '\n');
}

static const char *random_file(arena *pool, GRand *random)
{
    GString *text = g_string_new("Cluster - c\nAccount - a0\n");

    for (int account = 1; account < 12; account++) {
        g_string_append_printf(text, "Parent - a%d\nAccount - a%d:Description=", g_rand_int_range(random, 0, account),
                               account);
        dump_line_quote(text, random_text(pool, random));
        append_random_options(text, random);
        g_string_append_printf(text, "User - u%d%s", g_rand_int_range(random, 0, 5),
                               g_rand_boolean(random) ? ":Partition=GPU:WCKeys=k,j:Coordinator=a0" : "");
        append_random_options(text, random);
    }
    return arena_adopt(pool, g_string_free(text, false));
}

static void assert_same_effect(const policy_catalog *first, const policy_catalog *second)
{
    for (enum kind kind = KIND_ASSOCIATION; kind < KIND_COUNT; kind++)
        assert_int_equal(first->records[kind]->len, second->records[kind]->len);
    EACH_RECORD (record, first->records[KIND_ASSOCIATION])
        EACH_STORED (attribute, KIND_ASSOCIATION)
            assert_int_equal(
                g_strcmp0(record->node->effective[attribute], catalog_find(second, record)->node->effective[attribute]),
                0);
    EACH_RECORD (account, first->records[KIND_ACCOUNT])
        assert_string_equal(account->values[ATTR_DESCRIPTION], catalog_find(second, account)->values[ATTR_DESCRIPTION]);
}

TEST(a_dump_loads_to_the_same_policy_and_a_second_load_changes_nothing)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        g_autoptr(arena) pool = arena_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(policy_catalog) first = new_system(pool);
        g_autoptr(policy_catalog) second = new_system(pool);
        const char *file = random_file(pool, random);

        assert_true(load(first, file, NULL));
        assert_true(load(second, dump_write(first, catalog_named(first, KIND_CLUSTER, "c")), NULL));
        assert_same_effect(first, second);

        assert_true(load(second, dump_write(second, catalog_named(second, KIND_CLUSTER, "c")), NULL));
        EACH_ITEM (const struct record, record, second->touched)
            assert_int_equal(record_change(record), CHANGE_NONE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setting_gives_one_spelling_of_its_value),
        cmocka_unit_test(a_bad_value_is_refused_by_name),
        cmocka_unit_test(every_attribute_is_found_by_its_name),
        cmocka_unit_test(a_colon_may_be_part_of_a_value),
        cmocka_unit_test(quoted_text_reads_back_the_same),
        cmocka_unit_test(a_bad_file_is_refused_at_its_line),
        cmocka_unit_test(a_tree_that_is_too_deep_is_refused),
        cmocka_unit_test(max_limits_and_qos_are_inherited_and_group_limits_are_not),
        cmocka_unit_test(a_dump_loads_to_the_same_policy_and_a_second_load_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
