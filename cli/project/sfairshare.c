/* sfairshare: every project's fairshare, and its rank among them. */
#include "cli/command/command.h"
#include "cli/project/fairshare.h"
#include "common/base/each.h"
#include "common/text/number.h"

struct sfairshare {
    struct inquiry inquiry;
    const char *cluster;
    bool only_own;
    bool without_windfall;
    double threshold;
};

static const struct field fields[] = {
    {"Project", MEMBER(text, struct project_standing, account)},
    {"FairShare", MEMBER(ratio, struct project_standing, factor)},
    {"Rank", MEMBER(count, struct project_standing, rank)},
    {"Ranked", MEMBER(count, struct project_standing, ranked)},
    {"NormShares", MEMBER(ratio, struct project_standing, shares)},
    {"EffUsage", MEMBER(ratio, struct project_standing, usage)},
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
    .tables = {{options}, {inquiry_option_rows}},
};

static void print_standings(const struct inquiry *inquiry, const GPtrArray *standings)
{
    int width = 15;
    EACH_ITEM (const struct project_standing, standing, standings)
        width = MAX(width, (int)strlen(standing->account));
    printf("%-*s FairShare       Rank    NormShares      EffUsage\n", width, "Project");
    printf("%-*s ----------      ------  ----------      ----------\n", width, "-----------");
    EACH_ITEM (const struct project_standing, standing, standings)
        printf("%-*s %10.3f      %-7s %10.5f      %10.5f\n", width, inquiry_text(inquiry, standing->account),
               standing->factor, arena_printf(inquiry->pool, "%d/%d", (int)standing->rank, (int)standing->ranked),
               standing->shares, standing->usage);
}

static bool run(struct inquiry *inquiry, GError **err)
{
    const struct sfairshare *wishes = (const struct sfairshare *)inquiry;
    g_autoptr(GPtrArray) standings = standings_fetch(inquiry, wishes->cluster, !wishes->without_windfall, err);
    g_autoptr(GPtrArray) memberships = NULL;
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    if (!standings || (wishes->only_own && !(memberships = inquiry_memberships(inquiry, g_get_user_name(), err))))
        return false;

    for (size_t i = 0; memberships && i < memberships->len; i++)
        g_hash_table_add(own, *(char **)memberships->pdata[i]);
    EACH_ITEM (struct project_standing, standing, standings)
        if (standing->factor > wishes->threshold && inquiry_includes(inquiry, standing->account) &&
            (!wishes->only_own || g_hash_table_contains(own, standing->account)))
            g_ptr_array_add(shown, standing);
    if (inquiry->json || inquiry->csv)
        return inquiry_print(inquiry, fields, "projects", shown, err);
    print_standings(inquiry, shown);
    return true;
}

int sfairshare_main(char **arguments, GError **err)
{
    return inquiry_main(&sfairshare_syntax, arguments, &(struct sfairshare){.threshold = -1}.inquiry, run, err);
}
