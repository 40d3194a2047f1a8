/* The table of handlers. common/auth/roles.c says who may use each verb. */
#include "dbd/dispatch/handlers.h"

#include "dbd/admin/handlers.h"
#include "dbd/allocation/listing.h"
#include "dbd/dispatch/beacon.h"
#include "dbd/import/import.h"
#include "dbd/report/handlers.h"
#include "dbd/review/handlers.h"
#include "dbd/share/listing.h"

static const struct handler handlers[] = {
    {VERB__DBD_PING, beacon_handle_ping},

    /* History and reports. */
    {VERB__HISTORY_LIST, report_list_history, .catches_up = true},
    {VERB__USAGE_LIST, report_list_usage, .catches_up = true},

    /* Shares. */
    {VERB__SHARE_LIST, shares_handle_list, .catches_up = true},

    /* The allocation round. */
    {VERB__REVIEW_FIGURES, review_handle_figures, .catches_up = true},
    {VERB__REVIEW_SCENARIO, review_handle_scenario},
    {VERB__IMPORT_BATCH, import_handle_batch, .mutates = true, .catches_up = true},
    {VERB__IMPORT_END, import_handle_end, .mutates = true, .hold = import_hold_end},
    /* Allocations. */
    {VERB__ALLOCATION_LIST, allocations_handle_list, .catches_up = true},
    {VERB__ALLOCATION_SHOW, admin_handle_show, .catches_up = true},

    /* Administration. */
    {VERB__ADMIN_SHOW, admin_handle_show},
    {VERB__ADMIN_EDIT, admin_handle_edit, .mutates = true, .catches_up = true, .hold = admin_hold_edit},
    {VERB__ADMIN_DUMP, admin_handle_dump},
    {VERB__ADMIN_ROLL, admin_handle_roll, .mutates = true},
    {VERB__ADMIN_CONFIG, admin_handle_config},
};

const struct handler *handler_find(Verb verb)
{
    for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++)
        if (handlers[i].verb == verb)
            return &handlers[i];
    return NULL;
}
