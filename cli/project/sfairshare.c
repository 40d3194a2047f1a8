/* sfairshare: every project's fairshare, and its rank among them. */
#include "cli/command/command.h"
#include "cli/project/fairshare.h"
#include "common/base/each.h"
#include "common/text/number.h"

struct sfairshare {
    struct project_report report;
    const char *cluster;
    bool only_own;
    bool without_windfall;
    double threshold;
};

static const struct field fields[] = {
    {"Project", MEMBER(text, struct project_fairshare, account)},
    {"FairShare", MEMBER(ratio, struct project_fairshare, factor)},
    {"Rank", MEMBER(count, struct project_fairshare, rank)},
    {"Ranked", MEMBER(count, struct project_fairshare, ranked)},
    {"NormShares", MEMBER(ratio, struct project_fairshare, shares)},
    {"EffUsage", MEMBER(ratio, struct project_fairshare, usage)},
    {0},
};

static bool set_threshold(const struct option_use *use, GError **err)
{
    return number_parse_decimal(use->value, 0, 1, use->field, err);
}

#define FIELD(member) offsetof(struct sfairshare, member)

static const struct option_row options[] = {
    {"user", 'u', NULL, option_flag, FIELD(only_own), "only your projects"},
    {"no-windfall", 'w', NULL, option_flag, FIELD(without_windfall), "leave out windfall projects"},
    {"threshold", 'T', "VALUE", set_threshold, FIELD(threshold), "only those whose fairshare is higher"},
    {"cluster", 'M', "NAME", option_text, FIELD(cluster), "by that cluster's shares alone"},
    {0},
};

const struct option_syntax sfairshare_syntax = {
    .summary = "Show each project's fairshare and rank.",
    .tables = {{options}, {project_report_option_rows}},
};

static void print_fairshares(const struct project_report *report, const GPtrArray *fairshares)
{
    int width = 15;
    EACH_ITEM (const struct project_fairshare, fairshare, fairshares)
        width = MAX(width, (int)strlen(fairshare->account));
    printf("%-*s FairShare       Rank    NormShares      EffUsage\n", width, "Project");
    printf("%-*s ----------      ------  ----------      ----------\n", width, "-----------");
    EACH_ITEM (const struct project_fairshare, fairshare, fairshares)
        printf("%-*s %10.3f      %-7s %10.5f      %10.5f\n", width, project_report_text(report, fairshare->account),
               fairshare->factor, arena_printf(report->pool, "%d/%d", (int)fairshare->rank, (int)fairshare->ranked),
               fairshare->shares, fairshare->usage);
}

static bool run(struct project_report *report, GError **err)
{
    const struct sfairshare *sfairshare = (const struct sfairshare *)report;
    g_autoptr(GPtrArray) fairshares = fairshares_fetch(report, sfairshare->cluster, !sfairshare->without_windfall, err);
    g_autoptr(GPtrArray) memberships = NULL;
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    if (!fairshares ||
        (sfairshare->only_own && !(memberships = project_report_memberships(report, g_get_user_name(), err))))
        return false;

    for (size_t i = 0; memberships && i < memberships->len; i++)
        g_hash_table_add(own, *(char **)memberships->pdata[i]);
    EACH_ITEM (struct project_fairshare, fairshare, fairshares)
        if (fairshare->factor > sfairshare->threshold && project_report_includes(report, fairshare->account) &&
            (!sfairshare->only_own || g_hash_table_contains(own, fairshare->account)))
            g_ptr_array_add(shown, fairshare);
    if (report->json || report->csv)
        return project_report_print(report, fields, "projects", shown, err);
    print_fairshares(report, shown);
    return true;
}

int sfairshare_main(char **arguments, GError **err)
{
    return project_report_main(&sfairshare_syntax, arguments, &(struct sfairshare){.threshold = -1}.report, run, err);
}
