#include "noded/agent/buffer_orders.h"

#include <signal.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/base/pb.h"
#include "noded/burst_buffer/stage.h"
#include "noded/spool/descriptor.h"

enum {
    MAX_ERROR_BYTES = 1000
};

struct buffer_orders {
    const struct agent *agent;
    GHashTable *running; /* a set */
};

struct running_order {
    uv_process_t process;
    struct buffer_orders *orders;
    BufferResult result;
    descriptor error_text;
};

static void running_order_free(void *memory)
{
    struct running_order *running = memory;
    descriptor_close(running->error_text);
    uv_close((uv_handle_t *)&running->process, (uv_close_cb)g_free);
}

struct buffer_orders *buffer_orders_new(const struct agent *agent)
{
    struct buffer_orders *orders = g_new(struct buffer_orders, 1);
    *orders = (struct buffer_orders){agent, g_hash_table_new_full(NULL, NULL, running_order_free, NULL)};
    return orders;
}

void buffer_orders_free(struct buffer_orders *orders)
{
    g_hash_table_unref(orders->running);
    g_free(orders);
}

static void finish(struct running_order *running, const char *failure)
{
    running->result.failure = failure;
    agent_tell(running->orders->agent, VERB__BUFFER_RESULT, &running->result);
    g_hash_table_remove(running->orders->running, running);
}

/* One that was killed and printed no error, as in a shutdown, has no result: the controller will ask again. */
static void on_end(uv_process_t *process, int64_t status, int signal)
{
    struct running_order *running = (struct running_order *)process;
    char error_text[MAX_ERROR_BYTES + 1] = "";
    bool has_error_text = pread(running->error_text, error_text, MAX_ERROR_BYTES, 0) > 0;
    if (signal && !has_error_text)
        g_hash_table_remove(running->orders->running, running);
    else
        finish(running, !status && !signal ? NULL : has_error_text ? error_text : "skerry-step failed");
}

static void start(struct buffer_orders *orders, const BufferOrder *order)
{
    g_autoptr(GBytes) packed = pb_pack(order);
    g_auto(descriptor) input = descriptor_in_memory(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    g_autofree char *program = machine_program("skerry-step");
    struct running_order *running = g_new(struct running_order, 1);
    *running = (struct running_order){
        .orders = orders, .result = BUFFER_RESULT__INIT, .error_text = descriptor_in_memory(NULL, 0)};
    running->result.serial = order->serial;
    running->result.number = order->number;
    g_hash_table_add(orders->running, running);
    uv_stdio_container_t streams[] = {{UV_INHERIT_FD, .data.fd = input},
                                      {UV_INHERIT_FD, .data.fd = running->error_text}};
    uv_process_options_t options = {.exit_cb = on_end,
                                    .file = program,
                                    .args = (char *[]){program, (char *)STAGE_OPTION, NULL},
                                    .cwd = "/",
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = G_N_ELEMENTS(streams),
                                    .stdio = streams};
    int status = uv_spawn(orders->agent->loop, &running->process, &options);
    g_autofree char *failure = status ? g_strdup_printf("could not start %s: %s", program, uv_strerror(status)) : NULL;
    if (failure)
        finish(running, failure);
}

void buffer_orders_add(struct buffer_orders *orders, const BufferOrder *order)
{
    EACH_VALUE (const struct running_order, running, orders->running) {
        if (running->result.serial == order->serial && running->result.number >= order->number)
            return;
        if (running->result.serial == order->serial)
            kill(-running->process.pid, SIGKILL);
    }
    start(orders, order);
}
