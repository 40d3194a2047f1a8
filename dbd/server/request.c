/* Replying to a request, with its notices, such as the warning that it lacks part of a cluster's history. */
#include "dbd/server/request.h"

#include "dbd/ledger/state.h"
#include "dbd/server/server.h"

void request_notice(struct request *request, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *notice = arena_adopt(request->pool, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    PB_ADD(request->pool, request->answer, notices, notice);
}

bool request_needs_history(struct request *request, const char *cluster, int64_t until, GError **err)
{
    struct ledger_state ledger;

    if (!request->caught_up || g_ptr_array_find_with_equal_func(request->caught_up, cluster, g_str_equal, NULL))
        return true;
    request->lacks_history = true;
    if (!ledger_state_read(request->conn, cluster, &ledger, err))
        return false;
    if (ledger.has_position && !ledger.is_closed && until >= ledger.as_of) {
        g_autoptr(GDateTime) since = g_date_time_new_from_unix_local(ledger.as_of);
        g_autofree char *text = since ? g_date_time_format(since, "%FT%T %Z") : NULL;

        request_notice(request, "could not catch up with cluster %s: this lacks what it has done since %s", cluster,
                       text ? text : "it was last heard from");
        if (ledger.waiting_at)
            request_notice(request, "cluster %s waits for a later dbd at %s", cluster, ledger.waiting_at);
    }
    return true;
}

void server_drop(struct server *server, struct request *request)
{
    g_hash_table_remove(server->requests, request->name);
    g_clear_pointer(&request->caught_up, g_ptr_array_unref);
    arena_free(request->pool);
}

void server_reply(struct server *server, struct request *request)
{
    bus_send(server->bus, request->sender, request->answer);
    server_drop(server, request);
}
