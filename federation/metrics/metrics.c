/* A scrape waits for the next collection to end. Collections are spaced, so however many scrapes come, and from whom,
 * the controllers get no more queries. */
#include "federation/metrics/metrics.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <string.h>
#include <unistd.h>

#include "common/base/each.h"
#include "federation/listen/listeners.h"
#include "federation/metrics/exposition.h"

enum {
    MAX_CONNECTIONS = 64,
    IDLE_SECONDS = 10,
    SPACING_MS = 500,
};

typedef struct MHD_Connection scrape;

struct metrics {
    router *routes;
    struct MHD_Daemon *http;
    GPtrArray *listeners;
    uv_poll_t events; /* of all its connections */
    uv_timer_t timeouts;
    uv_timer_t next_collection;

    struct collector *collector; /* or NULL */
    uint64_t collected_at;
    GPtrArray *served;  /* the scrapes that it is for */
    GPtrArray *waiting; /* those that have come since it began */
};

static void on_timeouts(uv_timer_t *timeouts);

static void run(metrics *server)
{
    MHD_UNSIGNED_LONG_LONG wait_ms;

    MHD_run(server->http);
    if (MHD_get_timeout(server->http, &wait_ms) == MHD_YES)
        uv_timer_start(&server->timeouts, on_timeouts, MAX(wait_ms, 1), 0);
}

static void on_timeouts(uv_timer_t *timeouts)
{
    run(timeouts->data);
}

static void on_events(uv_poll_t *events, int status G_GNUC_UNUSED, int kinds G_GNUC_UNUSED)
{
    run(events->data);
}

static struct MHD_Response *response_new(const char *text, const char *type)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(text), (char *)text, MHD_RESPMEM_MUST_COPY);

    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    return response;
}

static void release(GPtrArray *scrapes, unsigned status, struct MHD_Response *response)
{
    EACH_ITEM (scrape, connection, scrapes) {
        MHD_queue_response(connection, status, response);
        MHD_resume_connection(connection);
    }
    g_ptr_array_set_size(scrapes, 0);
    MHD_destroy_response(response);
}

static void plan_collection(metrics *server);

static void on_snapshot(void *context, const struct snapshot *snapshot)
{
    metrics *server = context;
    g_autoptr(GString) text = exposition_write(snapshot, g_get_real_time() / G_USEC_PER_SEC);

    server->collector = NULL;
    server->collected_at = uv_now(server->events.loop);
    release(server->served, MHD_HTTP_OK, response_new(text->str, EXPOSITION_TYPE));
    plan_collection(server);
    run(server);
}

static void on_next_collection(uv_timer_t *timer)
{
    metrics *server = timer->data;

    g_ptr_array_extend_and_steal(server->served, server->waiting);
    server->waiting = g_ptr_array_new();
    server->collector = collector_start(timer->loop, server->routes, on_snapshot, server);
}

static void plan_collection(metrics *server)
{
    const uint64_t idle_ms = uv_now(server->events.loop) - server->collected_at;

    if (!server->collector && server->waiting->len > 0)
        uv_timer_start(&server->next_collection, on_next_collection, SPACING_MS - MIN(idle_ms, SPACING_MS), 0);
}

static enum MHD_Result refuse(scrape *connection, unsigned status)
{
    struct MHD_Response *response = response_new("There is only GET /metrics.\n", "text/plain");

    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, MHD_HTTP_METHOD_GET);
    const enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

/* Called first with the headers, and then for each part of the body and at its end. */
static enum MHD_Result on_request(void *context, scrape *connection, const char *path, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *body G_GNUC_UNUSED, size_t *body_size,
                                  void **has_begun)
{
    metrics *server = context;

    if (!g_str_equal(method, MHD_HTTP_METHOD_GET))
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
    if (!g_str_equal(path, "/metrics"))
        return refuse(connection, MHD_HTTP_NOT_FOUND);
    if (*body_size > 0)
        return MHD_NO;
    if (*has_begun) {
        MHD_suspend_connection(connection);
        g_ptr_array_add(server->waiting, connection);
        plan_collection(server);
    }
    *has_begun = server;
    return MHD_YES;
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status < 0)
        return;
    metrics *server = listener->data;
    uv_tcp_t *accepted = g_new(uv_tcp_t, 1);
    struct sockaddr_storage peer;
    int peer_size = sizeof peer;
    uv_os_fd_t socket;

    uv_tcp_init(listener->loop, accepted);
    if (uv_accept(listener, (uv_stream_t *)accepted) == 0 && uv_fileno((uv_handle_t *)accepted, &socket) == 0 &&
        uv_tcp_getpeername(accepted, (struct sockaddr *)&peer, &peer_size) == 0 &&
        (socket = fcntl(socket, F_DUPFD_CLOEXEC, 0)) >= 0)
        MHD_add_connection(server->http, socket, (struct sockaddr *)&peer, peer_size);
    uv_close((uv_handle_t *)accepted, (uv_close_cb)g_free);
    run(server);
}

static bool start_http(metrics *server, GError **err)
{
    server->http = MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                                    on_request, server, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                                    MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    return server->http || error_set_errno(err, "could not start the HTTP server");
}

metrics *metrics_open(uv_loop_t *loop, const char *hosts, unsigned port, router *routes, GError **err)
{
    g_autofree metrics *server = g_new0(metrics, 1);
    g_autoptr(GPtrArray) listeners = listeners_open(loop, hosts, port, on_connection, server, err);

    if (!listeners || !start_http(server, err)) {
        error_prefix(err, "MetricsPort");
        return NULL;
    }
    server->routes = routes;
    server->listeners = g_steal_pointer(&listeners);
    server->served = g_ptr_array_new();
    server->waiting = g_ptr_array_new();
    uv_timer_init(loop, &server->timeouts);
    uv_timer_init(loop, &server->next_collection);
    uv_poll_init(loop, &server->events, MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    server->events.data = server->timeouts.data = server->next_collection.data = server;
    uv_poll_start(&server->events, UV_READABLE, on_events);
    return g_steal_pointer(&server);
}

void metrics_close(metrics *server)
{
    if (server->collector)
        collector_cancel(server->collector);
    g_ptr_array_extend_and_steal(server->served, server->waiting);
    release(server->served, MHD_HTTP_SERVICE_UNAVAILABLE, response_new("fedd is stopping.\n", "text/plain"));
    g_ptr_array_unref(server->served);
    g_ptr_array_unref(server->listeners);
    uv_close((uv_handle_t *)&server->events, NULL);
    uv_close((uv_handle_t *)&server->timeouts, NULL);
    uv_close((uv_handle_t *)&server->next_collection, NULL);
    MHD_stop_daemon(server->http);
}
