/* The options, and the lists in them, that the commands for accounting share: sacct, sreport, sstat and sshare. */
#pragma once

#include "cli/option/option.h"
#include "cli/print/printer.h"
#include "common/client/client.h"
#include "proto/history.pb-c.h"

struct accounting_options {
    const char *clusters;
    bool all_clusters;
    bool local;
    bool federation;
    struct print_options print;
};

/* -M, --local, --federation, -n, -p and -P. */
extern const struct option_row accounting_option_rows[];

option_setter option_parsable; /* enum print_style, for the rows of -p and -P: the last one wins */

/* Of the value of -M, which may be NULL. */
bool accounting_names_every_cluster(const char *list);

/* The clusters that the options mean, in pool. With neither --local nor clusters named,
 * FederationParameters=fed_display implies --federation. */
ClusterScope *accounting_scope(const struct accounting_options *options, const client *link, arena *pool);

/* A list of numbers, or of gids and names of groups, for a repeated field. In pool. */
bool accounting_parse_numbers(const char *list, int64_t **numbers, size_t *count, arena *pool, GError **err);
bool accounting_parse_groups(const char *list, int64_t **gids, size_t *count, arena *pool, GError **err);

/* Accounts, QOS, clusters and resources are stored in lower case. In pool. */
const char **accounting_parse_names(const char *list, size_t *count, arena *pool);
