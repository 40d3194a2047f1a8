/* slurm.conf: its syntax, its defaults, and what is said about a bad one. */
#include "tests/unit/unit.h"

#include <glib/gstdio.h>

#include "common/base/pb.h"
#include "common/conf/conf.h"
#include "common/conf/gres.h"
#include "common/text/indexset.h"
#include "common/text/list.h"
#include "common/text/number.h"

#define NAMED "ClusterName=test\n"

static struct conf *parse(const char *text)
{
    g_autoptr(GError) err = NULL;
    struct conf *conf = conf_parse(text, &err);

    assert_string_equal(err ? err->message : "", "");
    return conf;
}

static const char *finding_text(const struct conf *conf, size_t index)
{
    return ((const struct finding *)conf->findings->items->pdata[index])->text;
}

static void check_members(const struct conf *conf, const char *partition, const char *indexes)
{
    g_autoptr(bitmap) members = conf_select_nodes(conf, conf_find_partition(conf, partition)->nodes, NULL);
    g_autofree char *folded = indexset_fold_ranges(members);

    assert_string_equal(folded, indexes);
}

static const char *shown(const struct conf *conf, const char *key)
{
    for (const struct conf_pair *pair = setting_list(conf_settings, conf, conf->pool); pair->key; pair++)
        if (g_str_equal(pair->key, key))
            return pair->value;
    return "absent";
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    g_autoptr(slurm_conf) conf = parse("\xEF\xBB\xBF# first\r\n\r\n\tclustername = Test # named\r\nKILLWAIT=7\r\n"
                                       "nodename=n1 \\ \r\n  cpus=2 Reason=\"fan \\#2 is loud\"");

    assert_string_equal(conf->cluster_name, "test");
    assert_int_equal(conf->kill_wait, 7);
    assert_int_equal(conf_find_node(conf, "n1")->cpus, 2);
    assert_string_equal(conf_find_node(conf, "n1")->reason, "fan #2 is loud");
    assert_int_equal(conf->findings->items->len, 0);
}

TEST(default_rows_add_up_and_reach_only_later_lines)
{
    g_autoptr(slurm_conf) conf =
        parse(NAMED "NodeName=early\nNodeName=DEFAULT CPUs=8\nNodeName=DEFAULT RealMemory=500\nNodeName=late Weight=3\n"
                    "PartitionName=DEFAULT MaxTime=1-0 DefMemPerCPU=10\nPartitionName=p DefMemPerNode=20\n");
    const struct node_conf *late = conf_find_node(conf, "late");
    const struct partition_conf *partition = conf_find_partition(conf, "p");

    assert_int_equal(conf_find_node(conf, "early")->cpus, 1);
    assert_true(late->cpus == 8 && late->memory == 500 && late->weight == 3);
    assert_true(partition->max_time == 1440 && partition->max_nodes == UNLIMITED);
    assert_true(partition->default_memory.megabytes == 20 && !partition->default_memory.per_cpu);
}

TEST(missing_counts_of_cpus_and_sockets_are_worked_out)
{
    g_autoptr(slurm_conf) conf = parse(NAMED "NodeName=threads Sockets=2 CoresPerSocket=4 ThreadsPerCore=2\n"
                                             "NodeName=cores CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2\n"
                                             "NodeName=boards Boards=2 SocketsPerBoard=3\n"
                                             "NodeName=flat CPUs=12 CoresPerSocket=6\n");

    assert_int_equal(conf_find_node(conf, "threads")->cpus, 16);
    assert_int_equal(conf_find_node(conf, "cores")->cpus, 8);
    assert_int_equal(conf_find_node(conf, "boards")->cpus, 6);
    assert_int_equal(conf_find_node(conf, "flat")->sockets, 2);
}

TEST(nodes_get_their_own_address_and_typed_resources)
{
    g_autoptr(slurm_conf) conf = parse(NAMED "NodeName=n[1-2] NodeAddr=10.0.0.[5-6] Gres=gpu:a100:4,nic,scratch:2k\n");
    const struct node_conf *node = conf_find_node(conf, "n2");
    const struct gres_conf *gres = node->gres.items;

    assert_string_equal(node->hostname, "n2");
    assert_string_equal(node->address, "10.0.0.6");
    assert_int_equal(node->gres.count, 3);
    assert_string_equal(gres[0].type, "a100");
    assert_true(gres[0].count == 4 && gres[1].count == 1 && gres[2].count == 2048 && !gres[2].type);
}

TEST(partitions_may_name_sets_and_nodes_that_come_later)
{
    g_autoptr(slurm_conf) conf =
        parse(NAMED "PartitionName=all Nodes=ALL Default=YES\nPartitionName=fast Nodes=knl,n1 Default=YES\n"
                    "PartitionName=none Nodes= State=DOWN\nNodeSet=knl Feature=knl\nDownNodes=n2 Reason=fan\n"
                    "NodeName=n[9-10] Features=big,knl\nNodeName=n[1-2]\n");

    check_members(conf, "all", "0-3");
    check_members(conf, "fast", "0,2-3");
    check_members(conf, "none", "");
    assert_true(conf_find_partition(conf, "fast")->is_default && !conf_find_partition(conf, "all")->is_default);
    assert_int_equal(conf_find_node(conf, "n2")->state, NODE_CONF_DOWN);
}

TEST(what_has_no_effect_is_listed_with_its_line)
{
    g_autoptr(slurm_conf) conf = parse(NAMED "TreeWidth=10\nPriorityFlags=INCR_ONLY,MAX_TRES\nAuthType=auth/none\n");

    assert_int_equal(conf->findings->items->len, 3);
    assert_string_equal(finding_text(conf, 0), "slurm.conf:2: TreeWidth is not needed: the daemons meet on the bus");
    assert_string_equal(finding_text(conf, 1), "slurm.conf:3: PriorityFlags: INCR_ONLY is not used");
    assert_int_equal(conf->priority.flags, PRIORITY_MAX_TRES);
}

TEST(settings_are_shown_as_slurm_shows_them)
{
    g_autoptr(slurm_conf) conf = parse(NAMED "AccountingStorageEnforce=safe\nDefMemPerCPU=100\n");

    assert_string_equal(shown(conf, "MinJobAge"), "300 sec");
    assert_string_equal(shown(conf, "MaxArraySize"), "1001");
    assert_string_equal(shown(conf, "AccountingStorageEnforce"), "associations,limits,safe");
    assert_string_equal(shown(conf, "PriorityDecayHalfLife"), "7-00:00:00");
    assert_string_equal(shown(conf, "DefMemPerCPU"), "100");
    assert_string_equal(shown(conf, "DefMemPerNode"), "absent");
}

TEST(an_error_names_the_line_and_the_cause)
{
    static const char *const examples[][2] = {
        {NAMED "KillWait=soon", "slurm.conf:2: KillWait: \"soon\" is not a whole number*"},
        {NAMED "\nKillWait 5", "slurm.conf:3: expected Key=Value, not \"KillWait 5\""},
        {NAMED "PrivateData=job", "slurm.conf:2: PrivateData: \"job\" is not one of *"},
        {NAMED "NodeName=n1 Reason=\"open", "slurm.conf:2: the value of Reason lacks its closing quote"},
        {NAMED "NodeName=n[1-2]\nNodeName=n2", "slurm.conf:3: node \"n2\" is defined twice"},
        {NAMED "NodeName=n[1-999999999999]", "slurm.conf:2: *more than 250000 hosts"},
        {NAMED "NodeName=../n", "slurm.conf:2: \"../n\" cannot be the name of a node"},
        {NAMED "NodeName=n CPUs=0", "slurm.conf:2: CPUs: \"0\" is not*"},
        {NAMED "NodeName=n Sockets=70000 CoresPerSocket=70000", "slurm.conf:2: a node may have at most * CPUs"},
        {NAMED "NodeName=n Gres=gpu:-1", "slurm.conf:2: Gres: \"gpu:-1\" is not*"},
        {NAMED "NodeName=n[1-3] NodeAddr=h[1-2]", "slurm.conf:2: NodeAddr lists 2 hosts for 3 nodes"},
        {NAMED "PartitionName=p Nodes=n7", "slurm.conf:2: there is no node or NodeSet \"n7\""},
        {NAMED "PartitionName=p\nPartitionName=p", "slurm.conf:3: partition \"p\" is defined twice"},
        {NAMED "PartitionName=p MinNodes=3 MaxNodes=2", "slurm.conf:2: * cannot have MinNodes=3 with MaxNodes=2"},
        {NAMED "PartitionName=p AllocNodes=in[1-", "slurm.conf:2: AllocNodes: * a range lacks its end"},
        {NAMED "PartitionName=", "slurm.conf:2: a line needs exactly one value for PartitionName"},
        {NAMED "Include absent.conf", "slurm.conf:2: cannot open ./absent.conf: No such file or directory"},
        {"ClusterName=a.>", "slurm.conf:1: ClusterName: \"a.>\" is not a name*"},
        {"KillWait=1", "slurm.conf: ClusterName is not set"},
    };

    for (size_t at = 0; at < G_N_ELEMENTS(examples); at++) {
        g_autoptr(GError) err = NULL;

        assert_null(conf_parse(examples[at][0], &err));
        if (!g_pattern_match_simple(examples[at][1], err->message))
            fail_msg("\"%s\" does not match \"%s\"", err->message, examples[at][1]);
    }
}

/* Parses a slurm.conf that includes, as "%c.conf", a file with that text. */
static struct conf *parse_including(const char *text, GError **err)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *included = g_build_filename(folder, "test.conf", NULL);
    g_autofree char *path = g_build_filename(folder, "slurm.conf", NULL);

    assert_true(g_file_set_contents(included, text, -1, NULL));
    struct conf *conf = conf_load_source((struct conf_source){path, NAMED "include %c.conf\n"}, err);
    g_unlink(included);
    g_rmdir(folder);
    return conf;
}

TEST(an_included_file_is_found_beside_its_includer)
{
    g_autoptr(slurm_conf) conf = parse_including("NodeName=n[1-3]\r\n", NULL);

    assert_int_equal(conf->nodes->len, 3);
}

TEST(a_file_that_includes_itself_is_refused)
{
    g_autoptr(GError) err = NULL;

    assert_null(parse_including("Include test.conf\n", &err));
    assert_true(g_str_has_suffix(err->message, "test.conf:1: Include is nested more than 10 deep"));
}

TEST(a_written_pair_reads_back_the_same)
{
    g_autoptr(GString) text = g_string_new(NAMED);

    reader_append_pair(text, "StateSaveLocation", "/a b/#c\\");
    g_autoptr(slurm_conf) conf = parse(text->str);
    assert_string_equal(conf->state_save_location, "/a b/#c\\");
}

static devices *devices_of(const char *text)
{
    g_autoptr(findings) found = findings_new();
    g_autofree char *path = NULL;

    assert_true(g_close(g_file_open_tmp(NULL, &path, NULL), NULL) && g_file_set_contents(path, text, -1, NULL));
    devices *table = devices_load(path, found, NULL);
    g_unlink(path);
    return table;
}

TEST(a_share_gets_the_device_file_of_its_type)
{
    static const char *const examples[][3] = {
        {"Name=gpu Type=old File=/g0\nName=gpu Type=new File=/g[1-2]", "2", "/g0,/g1"},
        {"Name=gpu Type=new File=/g[0-1]\nName=gpu Type=old File=/g2", "1", "/g0,/g2"},
        {"Name=gpu File=/g[0-3]", "1", "/g0,/g2,/g3"},
    };
    g_autoptr(arena) pool = arena_new();
    g_autoptr(slurm_conf) conf = parse(NAMED "NodeName=n Gres=gpu:new:2,gpu:old:1");
    NodeShare *share = PB_NEW(pool, node_share);
    PB_ADD(pool, share, gres, PB_NEW(pool, gres_share));
    share->gres[0]->name = "gpu";
    PB_ADD(pool, share->gres[0], indexes, 1);

    for (size_t at = 0; at < G_N_ELEMENTS(examples); at++) {
        devices *table = devices_of(examples[at][0]);
        g_autoptr(GPtrArray) withheld = devices_withheld(table, conf->nodes->pdata[0], share);
        g_autofree char *places = devices_held_places(table, conf->nodes->pdata[0], share, "gpu");

        assert_string_equal(places, examples[at][1]);
        assert_string_equal(arena_adopt(pool, list_join(withheld)), examples[at][2]);
        devices_free(table);
    }
}

TEST(a_type_that_has_no_device_files_is_named)
{
    g_autoptr(slurm_conf) conf = parse(NAMED "NodeName=n Gres=gpu:new:1");
    g_autoptr(GError) err = NULL;
    devices *table = devices_of("Name=gpu Type=old File=/dev/null");

    assert_false(devices_check(table, conf->nodes->pdata[0], &err));

    assert_string_equal(err->message, "gres.conf lists 0 files for gpu:new on n, which has 1");
    devices_free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(default_rows_add_up_and_reach_only_later_lines),
        cmocka_unit_test(missing_counts_of_cpus_and_sockets_are_worked_out),
        cmocka_unit_test(nodes_get_their_own_address_and_typed_resources),
        cmocka_unit_test(partitions_may_name_sets_and_nodes_that_come_later),
        cmocka_unit_test(what_has_no_effect_is_listed_with_its_line),
        cmocka_unit_test(settings_are_shown_as_slurm_shows_them),
        cmocka_unit_test(an_error_names_the_line_and_the_cause),
        cmocka_unit_test(an_included_file_is_found_beside_its_includer),
        cmocka_unit_test(a_file_that_includes_itself_is_refused),
        cmocka_unit_test(a_written_pair_reads_back_the_same),
        cmocka_unit_test(a_share_gets_the_device_file_of_its_type),
        cmocka_unit_test(a_type_that_has_no_device_files_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
