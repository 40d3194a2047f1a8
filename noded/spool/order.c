#include "noded/spool/order.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/daemon/log.h"
#include "noded/spool/descriptor.h"
#include "noded/spool/spool.h"

struct packet {
    uint16_t size;
    uint8_t bytes[PIPE_BUF - sizeof(uint16_t)];
};

bool order_send(int fifo, const Order *order, GError **err)
{
    struct packet packet;
    if (order__get_packed_size(order) > sizeof packet.bytes)
        return error_set(err, ERR__TOO_LARGE, "an order is longer than %zu bytes", sizeof packet.bytes);
    packet.size = order__pack(order, packet.bytes);
    return write(fifo, &packet, sizeof packet.size + packet.size) > 0 ||
           error_set_errno(err, "could not send an order");
}

Order *order_take(int fifo, arena *pool)
{
    struct packet packet;
    if (read(fifo, &packet.size, sizeof packet.size) != sizeof packet.size || packet.size > sizeof packet.bytes ||
        read(fifo, packet.bytes, packet.size) != packet.size)
        return NULL;
    g_autoptr(GError) err = NULL;
    Order *order = pb_unpack(pool, &order__descriptor, (ProtobufCBinaryData){packet.size, packet.bytes}, &err);
    if (!order)
        log_error("a shepherd refused an order from noded: %s", err->message);
    return order;
}

static void abandon(const struct spool *spool, const StepKey *key, bool and_wait)
{
    g_autofree char *name = spool_name(key);
    g_auto(descriptor) fifo = spool_reach_shepherd(spool, name);
    Order order = ORDER__INIT;
    PB_SET(&order, abandon, true);
    if (fifo >= 0 && order_send(fifo, &order, NULL) && and_wait)
        poll(&(struct pollfd){.fd = fifo}, 1, -1);
}

/* All are told before any is waited for. Extern steps go last, since the others work in their folders. */
bool order_abandon_all(const char *spool_path, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct spool *spool = spool_open(spool_path, err);
    g_autoptr(GPtrArray) keys = spool ? spool_list(spool, pool, err) : NULL;
    (void)signal(SIGPIPE, SIG_IGN);
    for (int externs = 0; keys && externs <= 1; externs++)
        for (int and_wait = 0; and_wait <= 1; and_wait++)
            EACH_ITEM (const StepKey, key, keys)
                if ((key->step == SPECIAL_STEP__EXTERN) == externs)
                    abandon(spool, key, and_wait);
    if (keys)
        spool_await_unlocked(spool);
    g_clear_pointer(&spool, spool_free);
    return keys != NULL;
}
