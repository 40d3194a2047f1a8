/* What becomes of a setting that Skerry lacks, or that nobody has. */
#include "tests/unit/unit.h"

#include "common/conf/conf.h"
#include "common/conf/unsupported.h"
#include "common/text/list.h"

enum {
    SILENT = -1
};

static const struct example {
    const char *line;
    int kind;
    const char *pattern;
} examples[] = {
    {"PrivatData=jobs", FINDING_UNKNOWN, "*no key \"PrivatData\"*did you mean \"PrivateData\"?"},
    {"PartitionName=p RootOnl=YES", FINDING_UNKNOWN, "*did you mean \"RootOnly\"?"},
    {"PartitionName=p AllowGroup=staff", FINDING_UNKNOWN, "*did you mean \"AllowGroups\"?"},
    {"NodeName=n MemSpecLimt=1", FINDING_UNKNOWN, "*did you mean \"MemSpecLimit\"?"},
    {"NodeNam=n", FINDING_UNKNOWN, "*did you mean \"NodeName\"?"},
    {"UsePAN=1", FINDING_UNKNOWN, "*did you mean \"UsePAM\"?"},
    {"JobAcctGatherParam=UsePss", FINDING_UNKNOWN, "*did you mean \"JobAcctGatherParams\"?"},
    {"RootOnly=YES", FINDING_UNKNOWN, "*no key \"RootOnly\" in this place*"},
    {"SchedulerParameters=bf_windw=60", FINDING_UNKNOWN, "*no option \"bf_windw\"; did you mean \"bf_window\"?"},
    {"JobAcctGatherParams=OverMemoryKil", FINDING_UNKNOWN, "*did you mean \"OverMemoryKill\"?"},

    {"JobAcctGatherParams=overmemorykill", FINDING_UNSAFE, "*cannot be honoured: limit memory with*"},
    {"CliFilterPlugins=lua", FINDING_UNSAFE, "*CliFilterPlugins cannot be honoured: put its rules in*"},
    {"JobSubmitPlugins=lua,require_timelimit", FINDING_UNSAFE, "*require_timelimit cannot be honoured*"},
    {"NodeName=n CoreSpecCount=1", FINDING_UNSAFE, "*CoreSpecCount cannot*"},
    {"NodeName=n CpuSpecList=0", FINDING_UNSAFE, "*CpuSpecList cannot*"},
    {"NodeName=n State=CLOUD", FINDING_UNSAFE, "*State: CLOUD cannot*"},
    {"NodeName=n Gres=bandwidth:no_consume:4", FINDING_UNSAFE, "*no_consume cannot*"},
    {"PartitionName=p SelectTypeParameters=CR_Socket", FINDING_UNSAFE, "*set it for the whole cluster"},
    {"GresTypes=gpu,shard", FINDING_UNUSED, "*GresTypes: shard is not used*"},
    {"NodeName=g1 Gres=gpu:2,shard:8", FINDING_UNSAFE, "*Gres: shard cannot*"},
    {"AccountingStorageEnforce=limits,nojobs", FINDING_UNSAFE, "*nojobs cannot*"},

    {"HashPlugin=hash/sha3", FINDING_UNUSED, "*HashPlugin is not needed"},
    {"SlurmctldParameters=enable_stepmgr", FINDING_UNUSED, "*enable_stepmgr is not used"},
    {"JobAcctGatherFrequency=task=5,energy=30", FINDING_UNUSED, "*energy is not used"},

    {"SwitchType=switch/none UsePAM=0 TLSType=tls/none PrEpPlugins=prep/script MpiDefault=pmix", SILENT},
    {"SelectTypeParameters=CR_Core,CR_CORE_DEFAULT_DIST_BLOCK SchedulerParameters=bf_continue", SILENT},
    {"PartitionName=p MaxCPUsPerSocket=UNLIMITED ExclusiveTopo=NO", SILENT},
};

TEST(a_setting_stops_the_daemons_unless_it_is_harmless_to_lose)
{
    for (const struct example *example = examples; example < examples + G_N_ELEMENTS(examples); example++) {
        g_autofree char *text = g_strconcat("ClusterName=a\n", example->line, NULL);
        g_autoptr(slurm_conf) conf = conf_parse(text, NULL);

        if (!conf || conf->findings->items->len != (example->kind != SILENT))
            fail_msg("%s has the wrong number of findings", example->line);
        assert_int_equal(conf_check_safe(conf, NULL), example->kind < FINDING_UNSAFE);
        if (example->kind == SILENT)
            continue;
        const struct finding *finding = conf->findings->items->pdata[0];
        assert_int_equal(finding->kind, example->kind);
        assert_string_equal(finding->place, "slurm.conf:2");
        if (!g_pattern_match_simple(example->pattern, finding->text))
            fail_msg("\"%s\" does not match \"%s\"", finding->text, example->pattern);
    }
}

TEST(a_misspelt_key_is_blamed_for_what_fails_after_it)
{
    g_autoptr(GError) err = NULL;

    assert_null(conf_parse("ClustrName=a", &err));
    assert_non_null(strstr(err->message, "did you mean \"ClusterName\"?"));
}

TEST(a_command_minds_only_the_keys_that_it_needs)
{
    g_autoptr(slurm_conf) conf = conf_load_source(
        (struct conf_source){"f", "ClusterName=a PrivatData=jobs KillWait=soon UsePAM=1 FeddPort=7", true}, NULL);

    assert_int_equal(conf->fedd_port, 7);
    assert_null(conf_load_source((struct conf_source){"f", "ClusterName=a JobFileAppend=maybe", true}, NULL));
}

static void check_row(const struct setting *table, const struct unsupported_names *row)
{
    g_autoptr(GPtrArray) names = list_split(row->names);
    const struct setting *key = row->key ? setting_find(table, row->key) : NULL;

    assert_true(row->kind != UNSUPPORTED_UNSAFE || row->advice);
    for (size_t i = 0; i < names->len; i++) {
        bool is_honoured = row->key ? key && key->options && setting_find(key->options, names->pdata[i])
                                    : setting_find(table, names->pdata[i]) != NULL;

        for (const struct setting_word *word = key ? key->words : NULL; word && word->text; word++)
            is_honoured |= g_ascii_strcasecmp(word->text, names->pdata[i]) == 0;
        if (is_honoured)
            fail_msg("%s is both honoured and not", (const char *)names->pdata[i]);
    }
}

TEST(nothing_is_both_honoured_and_not_and_each_refusal_has_advice)
{
    for (const struct unsupported_place *place = unsupported_places; place->title; place++)
        for (const struct unsupported_names *row = place->rows; row->names; row++)
            check_row(place->table, row);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_setting_stops_the_daemons_unless_it_is_harmless_to_lose),
        cmocka_unit_test(a_misspelt_key_is_blamed_for_what_fails_after_it),
        cmocka_unit_test(a_command_minds_only_the_keys_that_it_needs),
        cmocka_unit_test(nothing_is_both_honoured_and_not_and_each_refusal_has_advice),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
