/* What is signed is a header, the sender's lineage, a slot for each key of each recipient, and the content. That is
 * sealed with a key of its own, which each slot holds, sealed with what sender and recipient share. So a broadcast is
 * sealed, signed and sent once. The parts are plain bytes, since the sender is not known until they have been read. */
#include "common/bus/sealed.h"

#include <sodium.h>
#include <string.h>

#include "common/base/each.h"

enum {
    SITE_ID_BYTES = crypto_generichash_BYTES_MIN
};

struct header {
    uint8_t sender[PEER_KEY_BYTES];
    uint8_t nonce[crypto_secretbox_NONCEBYTES];
    uint8_t is_rotating;
    uint8_t successions;
    uint8_t slots[2]; /* big-endian */
};

struct slot {
    uint8_t site[SITE_ID_BYTES]; /* so that a site with no slot for its key can tell why */
    uint8_t key[KEY_ID_BYTES];
    uint8_t box[crypto_box_MACBYTES + crypto_secretbox_KEYBYTES];
};

struct draft {
    keyring *ring;
    int64_t now;
    struct site_keys own;
    struct header header;
    uint8_t key[crypto_secretbox_KEYBYTES];
    GArray *slots;
};

static void identify_site(uint8_t id[SITE_ID_BYTES], const char *site)
{
    crypto_generichash(id, SITE_ID_BYTES, (const uint8_t *)site, strlen(site), NULL, 0);
}

static void draft_begin(struct draft *draft, keyring *ring, int64_t now)
{
    *draft = (struct draft){ring, now, .slots = g_array_new(false, false, sizeof(struct slot))};
    keyring_own(ring, &draft->own);
    memcpy(draft->header.sender, draft->own.present.public, PEER_KEY_BYTES);
    draft->header.is_rotating = site_keys_are_rotating(&draft->own);
    randombytes_buf(draft->header.nonce, sizeof draft->header.nonce);
    crypto_secretbox_keygen(draft->key);
}

static void add_slot(struct draft *draft, const char *site, const uint8_t *key)
{
    uint8_t shared[SHARED_KEY_BYTES];
    struct slot slot;

    if (!keyring_shared(draft->ring, draft->header.sender, key, draft->now, shared))
        return;
    identify_site(slot.site, site);
    memcpy(slot.key, key, KEY_ID_BYTES);
    crypto_box_easy_afternm(slot.box, draft->key, sizeof draft->key, draft->header.nonce, shared);
    g_array_append_val(draft->slots, slot);
}

static void add_recipient(struct draft *draft, const char *site)
{
    struct pin pin;

    if (!keyring_pin(draft->ring, site, &pin, NULL))
        return;
    add_slot(draft, site, pin.key);
    for (size_t i = 0; i < pin.count; i++)
        if (key_works(pin.former[i].retired_at, 0, draft->now))
            add_slot(draft, site, pin.former[i].key);
}

static GBytes *draft_finish(struct draft *draft, const char *subject, ProtobufCBinaryData content)
{
    g_autoptr(GArray) slots = draft->slots;
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    draft->header.slots[0] = slots->len >> 8;
    draft->header.slots[1] = slots->len;
    g_byte_array_append(bytes, (const uint8_t *)&draft->header, sizeof draft->header);
    g_byte_array_append(bytes, (const uint8_t *)draft->own.lineage,
                        draft->header.successions * sizeof(struct succession));
    if (slots->len > 0)
        g_byte_array_append(bytes, (const uint8_t *)slots->data, slots->len * sizeof(struct slot));
    const size_t start = bytes->len;
    g_byte_array_set_size(bytes, start + crypto_secretbox_MACBYTES + content.len);
    crypto_secretbox_easy(bytes->data + start, content.data, content.len, draft->header.nonce, draft->key);
    return signature_add(&draft->own.present, subject, draft->now, (ProtobufCBinaryData){bytes->len, bytes->data});
}

/* Just after a rotation it tells of that too, since it may be the first that the recipient hears of the new key. */
GBytes *sealed_for_one(keyring *ring, const char *site, const char *subject, int64_t now, ProtobufCBinaryData content)
{
    struct draft draft;

    draft_begin(&draft, ring, now);
    if (draft.own.count > 0 && key_works(draft.own.retired_at[draft.own.count - 1], MESSAGE_LIFE_SECONDS, now))
        draft.header.successions = draft.own.count;
    add_recipient(&draft, site);
    return draft_finish(&draft, subject, content);
}

GBytes *sealed_for_all(keyring *ring, const peers *recipients, const char *subject, int64_t now,
                       ProtobufCBinaryData content)
{
    struct draft draft;

    draft_begin(&draft, ring, now);
    draft.header.successions = draft.own.count;
    EACH_ITEM (const struct peer, peer, peers_all(recipients))
        add_recipient(&draft, peer->site);
    return draft_finish(&draft, subject, content);
}

/* They point into the message. */
struct parts {
    const struct header *header;
    struct key_claim claim;
    const struct slot *slots;
    size_t slot_count;
    ProtobufCBinaryData box;
};

static bool split(ProtobufCBinaryData message, struct parts *parts)
{
    const size_t lineage_at = SIGNED_PREFIX_BYTES + sizeof(struct header);
    if (message.len < lineage_at)
        return false;

    const struct header *header = (const struct header *)(message.data + SIGNED_PREFIX_BYTES);
    const size_t slot_count = header->slots[0] << 8 | header->slots[1];
    const size_t slots_at = lineage_at + header->successions * sizeof(struct succession);
    const size_t box_at = slots_at + slot_count * sizeof(struct slot);
    if (header->successions > MAX_FORMER_KEYS || message.len < box_at + crypto_secretbox_MACBYTES)
        return false;
    *parts = (struct parts){header,
                            {header->sender, (const struct succession *)(message.data + lineage_at),
                             header->successions, header->is_rotating},
                            (const struct slot *)(message.data + slots_at),
                            slot_count,
                            {message.len - box_at, message.data + box_at}};
    return true;
}

/* 0.1.0 signs as this release does, so its messages can be told from damaged ones. */
static bool explain_shape(keyring *ring, const char *site, const char *subject, int64_t now,
                          ProtobufCBinaryData message, GError **err)
{
    struct pin pin;

    return keyring_pin(ring, site, &pin, err) &&
           signature_remove(pin.key, subject, now, MESSAGE_LIFE_SECONDS, &message, err) &&
           error_set(err, ERR__CREDENTIAL, "it is not sealed: site \"%s\" has yet to be upgraded", site);
}

static bool open_slot(keyring *ring, const struct parts *parts, const char *site, int64_t now, uint8_t *key,
                      GError **err)
{
    uint8_t own_site[SITE_ID_BYTES];
    uint8_t shared[SHARED_KEY_BYTES];
    bool is_recipient = false;

    identify_site(own_site, keyring_site(ring));
    for (const struct slot *slot = parts->slots; slot < parts->slots + parts->slot_count; slot++) {
        if (memcmp(slot->site, own_site, SITE_ID_BYTES) != 0)
            continue;
        is_recipient = true;
        if (keyring_shared(ring, slot->key, parts->header->sender, now, shared) &&
            crypto_box_open_easy_afternm(key, slot->box, sizeof slot->box, parts->header->nonce, shared) == 0)
            return true;
    }
    if (!is_recipient)
        return error_set(err, ERR__DENIED, "site \"%s\" does not trust site \"%s\"", site, keyring_site(ring));
    return error_set(err, ERR__CREDENTIAL, "site \"%s\" has pinned another key than the one that site \"%s\" has", site,
                     keyring_site(ring));
}

bool sealed_open(keyring *ring, arena *pool, const char *site, const char *subject, int64_t now,
                 ProtobufCBinaryData *message, GError **err)
{
    ProtobufCBinaryData checked = *message;
    uint8_t key[crypto_secretbox_KEYBYTES];
    struct parts parts;

    if (!split(*message, &parts))
        return explain_shape(ring, site, subject, now, *message, err);
    if (!signature_remove(parts.claim.key, subject, now, MESSAGE_LIFE_SECONDS, &checked, err))
        return false;
    if (!keyring_follow(ring, site, &parts.claim, now))
        return error_set(err, ERR__CREDENTIAL, "it is not signed with the key that is pinned for its site, but with %s",
                         key_fingerprint(pool, parts.claim.key));
    if (!open_slot(ring, &parts, site, now, key, err))
        return false;
    message->len = parts.box.len - crypto_secretbox_MACBYTES;
    message->data = arena_alloc(pool, message->len + 1);
    return crypto_secretbox_open_easy(message->data, parts.box.data, parts.box.len, parts.header->nonce, key) == 0 ||
           error_set(err, ERR__CREDENTIAL, "its seal is broken");
}
