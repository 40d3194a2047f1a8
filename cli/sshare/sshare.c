/* sshare: shows each association's shares, usage and fairshare factor, as dbd works them out from the ledger. */
#include <stdlib.h>

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/option/option.h"
#include "cli/print/printer.h"
#include "cli/report/accounting.h"
#include "common/base/each.h"
#include "common/client/client.h"
#include "common/client/fields/share.h"
#include "common/client/users.h"
#include "common/text/list.h"
#include "proto/share.pb-c.h"

struct sshare {
    const char *accounts;
    const char *users;
    const char *clusters;
    const char *format;
    int64_t at;
    enum print_style style;
    bool all_users;
    bool users_only;
    bool is_long;
    bool partitions;
    bool federation;
    bool no_header;
    bool json;
    bool list_fields;
    bool verbose;
};

/* One cluster's answer. */
struct shares {
    bool fair_tree;
    GPtrArray *rows;
};

#define FIELD(member) offsetof(struct sshare, member)

static const struct option_row options[] = {
    {"accounts", 'A', "NAMES", option_list, FIELD(accounts), "these accounts"},
    {"users", 'u', "USERS", option_list, FIELD(users), "these users, in place of yourself"},
    {"all", 'a', NULL, option_flag, FIELD(all_users), "all users"},
    {"Users", 'U', NULL, option_flag, FIELD(users_only), "only the rows of users"},
    {"clusters|cluster", 'M', "NAMES", option_text, FIELD(clusters), "on these clusters, or all", "SLURM_CLUSTERS"},
    {"federation", 0, NULL, option_flag, FIELD(federation), "add each cluster's part of the usage"},
    {"at", 0, "TIME", option_past_time, FIELD(at), "with the usage as it stood at a past time"},
    {"long", 'l', NULL, option_flag, FIELD(is_long), "print more columns"},
    {"partition", 'm', NULL, option_flag, FIELD(partitions), "add each association's partition"},
    {"format", 'o', "FIELDS", option_list, FIELD(format), "columns, as in \"account%30,fairshare\""},
    {"helpformat", 'e', NULL, option_flag, FIELD(list_fields), "list the fields"},
    {"noheader", 'n', NULL, option_flag, FIELD(no_header), "print no header"},
    {"parsable", 'p', NULL, option_parsable, FIELD(style), "put | after each value"},
    {"parsable2", 'P', NULL, option_parsable, FIELD(style), "put | between values"},
    {"json", 0, NULL, option_flag, FIELD(json), "print JSON"},
    {"verbose", 'v', NULL, option_flag, FIELD(verbose), "say which clusters are asked about"},
    {0},
};

static void describe(struct vocabulary *words)
{
    vocabulary_add_fields(words, NULL, share_fields);
}

const struct option_syntax sshare_syntax = {
    .summary = "Show shares, usage and fairshare factors.",
    .tables = {{options}},
    .describe = describe,
};

/* The caller owns the result, which is NULL if the format is wrong. */
static layout *choose_columns(const struct sshare *sshare, bool fair_tree, GError **err)
{
    g_autoptr(layout) columns = layout_new(share_fields);
    g_autofree char *usual = g_strconcat("Account,User,", sshare->partitions ? "Partition," : "",
                                         "RawShares,NormShares,RawUsage,", sshare->is_long ? "NormUsage," : "",
                                         "EffectvUsage,FairShare,", sshare->is_long && fair_tree ? "LevelFS," : "",
                                         sshare->is_long ? "GrpTRESMins,TRESRunMins" : "", NULL);

    if (sshare->json && !sshare->format)
        layout_add_json(columns);
    else if (!layout_parse_names(columns, sshare->format ? sshare->format : usual, err))
        return NULL;
    if (sshare->federation && !layout_has(columns, "ClusterUsage") && !layout_parse_names(columns, "ClusterUsage", err))
        return NULL;
    return g_steal_pointer(&columns);
}

static ShareQuery *build_query(const struct sshare *sshare, const layout *columns, arena *pool)
{
    ShareQuery *query = PB_NEW(pool, share_query);
    query->accounts = list_split_in(pool, sshare->accounts, &query->n_accounts);
    query->users = users_parse(sshare->users, &query->n_users, pool);
    PB_SET(query, all_users, sshare->all_users);
    PB_SET(query, users_only, sshare->users_only);
    PB_SET(query, with_resources,
           layout_has(columns, "GrpTRESMins") || layout_has(columns, "GrpTRESRaw") ||
               layout_has(columns, "TRESRunMins"));
    if (sshare->at)
        PB_SET(query, at, sshare->at);
    return query;
}

static bool add_page(void *context, const void *message, GError **err G_GNUC_UNUSED)
{
    struct shares *shares = context;
    const SharePage *page = message;
    shares->fair_tree = page->fair_tree;
    for (size_t i = 0; i < page->n_shares; i++)
        g_ptr_array_add(shares->rows, page->shares[i]);
    return true;
}

static bool fetch(const struct sshare *sshare, client *link, const ShareQuery *query, struct shares *shares,
                  arena *pool, GError **err)
{
    if (sshare->verbose)
        command_note("asking about cluster %s", query->cluster);
    return client_list(link, pool, (struct call){VERB__SHARE_LIST, .request = query}, add_page, shares, err);
}

/* One printer has the rows of all clusters, so the cluster that its getters are told of changes under it. */
static bool show_json(const struct sshare *sshare, client *link, ShareQuery *query, const GPtrArray *clusters,
                      const layout *columns, GError **err)
{
    g_autoptr(printer) out =
        printer_new(columns, (struct print_options){PRINT_JSON, .json_key = "shares", .context = query});

    EACH_ITEM (const char, cluster, clusters) {
        g_autoptr(arena) pool = arena_new();
        g_autoptr(GPtrArray) rows = g_ptr_array_new();

        query->cluster = cluster;
        if (!fetch(sshare, link, query, &(struct shares){.rows = rows}, pool, err))
            return false;
        EACH_ITEM (const ShareView, row, rows)
            printer_row(out, row);
    }
    return printer_finish(out, err);
}

static bool show_cluster(const struct sshare *sshare, client *link, const ShareQuery *query, const char *gap,
                         GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    struct shares shares = {.rows = rows};

    if (!fetch(sshare, link, query, &shares, pool, err))
        return false;
    if (sshare->clusters)
        printf("%sCLUSTER: %s\n", gap, query->cluster);
    g_autoptr(layout) columns = choose_columns(sshare, shares.fair_tree, err);
    const struct print_options how = {sshare->style, sshare->no_header, .context = query};
    return columns && printer_print(columns, how, rows, err);
}

static bool show(const struct sshare *sshare, arena *pool, GError **err)
{
    g_autoptr(layout) columns = choose_columns(sshare, false, err);
    g_autoptr(client) link = columns ? command_open_client(err) : NULL;
    g_autoptr(GPtrArray) clusters = link ? client_clusters(link, sshare->clusters, err) : NULL;
    if (!clusters)
        return false;

    ShareQuery *query = build_query(sshare, columns, pool);
    if (sshare->json)
        return show_json(sshare, link, query, clusters, columns, err);
    for (size_t i = 0; i < clusters->len; i++) {
        query->cluster = clusters->pdata[i];
        if (!show_cluster(sshare, link, query, i ? "\n" : "", err))
            return false;
    }
    return true;
}

int sshare_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sshare sshare = {.style = PRINT_RULED};
    if (!option_parse(&sshare_syntax, arguments, &sshare, pool, err))
        return EXIT_FAILURE;
    if (sshare.list_fields)
        fields_print_names(share_fields);
    return sshare.list_fields || show(&sshare, pool, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
