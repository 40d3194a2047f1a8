/* sacctmgr show. */
#include "dbd/admin/handlers.h"

#include "dbd/admin/listing.h"
#include "dbd/admin/selection.h"
#include "dbd/catalog/store.h"

static void add_row(void *context, const struct row *row)
{
    listing_add(context, 0, row->cells);
}

bool admin_handle_show(struct request *request, GError **err)
{
    g_autoptr(command) order = command_of_query(request->pool, request->body, err);
    g_autoptr(catalog) all = order ? store_load(request->link, request->pool, ALL_KINDS, err) : NULL;
    struct listing out;

    if (!all || !listing_open(&out, request, order, err))
        return false;
    selection_visit(all, order, NULL, false, add_row, &out);
    return true;
}
