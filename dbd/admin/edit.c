/* sacctmgr add. */
#include "dbd/admin/handlers.h"

#include "dbd/admin/actions.h"
#include "dbd/admin/settle.h"
#include "dbd/catalog/store.h"
#include "dbd/policy/publisher.h"

bool admin_handle_edit(struct request *request, GError **err)
{
    if (request->person->level < ADMIN_LEVEL__ADMINISTRATOR)
        return error_set(err, ERR__DENIED, "user \"%s\" is not an administrator", request->person->user);

    g_autoptr(command) order = command_of_edit(request->pool, request->body, err);
    g_autoptr(catalog) all = order ? store_load(request->link, request->pool, ALL_KINDS, err) : NULL;

    if (!all || !action_add(all, order, err))
        return false;
    settle(all);
    request->reply = PB_NEW(request->pool, admin_outcome);
    return store_save(request->link, all, request->person->user, request->now, err);
}

void admin_hold_edit(struct server *server, struct request *request)
{
    publisher_hold(server->publisher, request);
}
