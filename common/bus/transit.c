#include "common/bus/transit.h"

#include <sodium.h>
#include <string.h>

#include "common/base/limits.h"

struct sent_message {
    const char *subject; /* interned */
    uint8_t digest[crypto_generichash_BYTES];
    size_t size;
    uint64_t mark;
    int64_t sent_at;
};

struct transit {
    GMutex lock;
    GArray *sent; /* of struct sent_message, oldest first */
    uint64_t last_mark;
};

transit *transit_new(void)
{
    transit *messages = g_new0(transit, 1);

    g_mutex_init(&messages->lock);
    messages->sent = g_array_new(false, false, sizeof(struct sent_message));
    return messages;
}

void transit_free(transit *messages)
{
    g_array_unref(messages->sent);
    g_mutex_clear(&messages->lock);
    g_free(messages);
}

static const struct sent_message *sent_at_index(const transit *messages, unsigned index)
{
    return &g_array_index(messages->sent, struct sent_message, index);
}

/* A link that is further behind than this has been dropped. */
static void forget_old(transit *messages, int64_t now)
{
    while (messages->sent->len > 0 &&
           now - sent_at_index(messages, 0)->sent_at > MAX_LINK_DELAY_SECONDS * G_TIME_SPAN_SECOND)
        g_array_remove_index(messages->sent, 0);
}

static bool has_room_for(const transit *messages, const struct sent_message *message)
{
    size_t bytes = message->size;

    for (unsigned i = 0; i < messages->sent->len; i++) {
        const struct sent_message *sent = sent_at_index(messages, i);

        if (sent->subject != message->subject)
            continue;
        if (memcmp(sent->digest, message->digest, sizeof sent->digest) == 0)
            return false;
        bytes += sent->size;
    }
    return bytes <= TRANSIT_MOST_BYTES;
}

bool transit_admit(transit *messages, const char *subject, GBytes *packed, int64_t now, uint64_t *mark)
{
    const ProtobufCBinaryData bytes = pb_bytes(packed);
    struct sent_message message = {g_intern_string(subject), .size = bytes.len, .sent_at = now};

    crypto_generichash(message.digest, sizeof message.digest, bytes.data, bytes.len, NULL, 0);
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&messages->lock);
    *mark = message.mark = ++messages->last_mark;
    forget_old(messages, now);
    if (!has_room_for(messages, &message))
        return false;
    g_array_append_val(messages->sent, message);
    return true;
}

void transit_clear(transit *messages, const char *subject, uint64_t mark)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&messages->lock);

    for (unsigned i = messages->sent->len; i-- > 0;)
        if (sent_at_index(messages, i)->mark <= mark && g_str_equal(sent_at_index(messages, i)->subject, subject))
            g_array_remove_index(messages->sent, i);
}
