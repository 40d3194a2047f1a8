/* Each project's fairshare and rank. A project is an account, other than root, that has users or no accounts in it. */
#pragma once

#include "cli/project/project_report.h"

struct project_fairshare {
    const char *account;
    double factor; /* under Fair Tree, where only users have one, the mean of its users' */
    double shares;
    double usage;
    int64_t rank; /* from 1; equals share one */
    int64_t ranked;
    bool is_windfall; /* it has no shares, or the token one where others have more */
};

/* In order of name. A project is shown as the cluster that is named, or else the local one, sees it, with its use on
 * all members of the federation; failing that, as another cluster does. The caller frees the array. */
GPtrArray *fairshares_fetch(const struct project_report *report, const char *cluster, bool with_windfall, GError **err);

/* NULL if it has none. */
const struct project_fairshare *fairshares_find(const GPtrArray *fairshares, const char *account);
