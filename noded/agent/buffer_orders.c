#include "noded/agent/buffer_orders.h"

#include <sys/wait.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/base/pb.h"
#include "common/process/watch.h"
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
    child_watch *process; /* NULL once it has ended */
    struct buffer_orders *orders;
    BufferResult result;
    descriptor error_text;
};

static void running_order_free(void *memory)
{
    struct running_order *running = memory;
    descriptor_close(running->error_text);
    g_clear_pointer(&running->process, child_watch_forget);
    g_free(running);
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
static void on_end(void *context, int status)
{
    struct running_order *running = context;
    running->process = NULL;
    char error_text[MAX_ERROR_BYTES + 1] = "";
    bool has_error_text = pread(running->error_text, error_text, MAX_ERROR_BYTES, 0) > 0;
    if (WIFSIGNALED(status) && !has_error_text)
        g_hash_table_remove(running->orders->running, running);
    else
        finish(running, status == 0 ? NULL : has_error_text ? error_text : "skerry-step failed");
}

static void start(struct buffer_orders *orders, const BufferOrder *order)
{
    g_autoptr(GBytes) packed = pb_pack(order);
    g_auto(descriptor) input = descriptor_in_memory(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    struct running_order *running = g_new(struct running_order, 1);
    *running = (struct running_order){
        .orders = orders, .result = BUFFER_RESULT__INIT, .error_text = descriptor_in_memory(NULL, 0)};
    running->result.serial = order->serial;
    running->result.number = order->number;
    g_hash_table_add(orders->running, running);
    const struct spawn_spec spec = {(const char *[]){spawn_sibling("skerry-step"), STAGE_OPTION, NULL}, NULL, "/",
                                    SPAWN_DESCRIPTORS(input, running->error_text), .new_session = true};
    g_autoptr(GError) err = NULL;
    running->process = child_watch_start(orders->agent->loop, &spec, on_end, running, &err);
    if (!running->process)
        finish(running, err->message);
}

void buffer_orders_add(struct buffer_orders *orders, const BufferOrder *order)
{
    EACH_VALUE (const struct running_order, running, orders->running) {
        if (running->result.serial == order->serial && running->result.number >= order->number)
            return;
        if (running->result.serial == order->serial)
            child_watch_kill(running->process);
    }
    start(orders, order);
}
