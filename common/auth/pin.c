/* A pin's file has a line for the card's key, one for the present key, and then one for each former key with the time
 * of its retirement. */
#include "common/auth/pin.h"

#include <sodium.h>
#include <string.h>

#include "common/text/hex.h"
#include "common/text/lines.h"

enum {
    MAX_FILE_BYTES = 4096,
    FINGERPRINT_BYTES = 16,
};

static char *statement_of(const char *site, const uint8_t *successor)
{
    g_autoptr(arena) pool = arena_new();

    return g_strdup_printf("the next key of site %s is %s", site, hex_format(pool, successor, PEER_KEY_BYTES));
}

struct succession succession_sign(const char *site, const uint8_t *secret, const uint8_t *successor)
{
    g_autofree char *statement = statement_of(site, successor);
    struct succession step;

    crypto_sign_ed25519_sk_to_pk(step.key, secret);
    crypto_sign_detached(step.signature, NULL, (const uint8_t *)statement, strlen(statement), secret);
    return step;
}

static bool is_genuine(const char *site, const struct succession *step, const uint8_t *successor)
{
    g_autofree char *statement = statement_of(site, successor);

    return crypto_sign_verify_detached(step->signature, (const uint8_t *)statement, strlen(statement), step->key) == 0;
}

static bool is_same(const uint8_t *one, const uint8_t *other)
{
    return memcmp(one, other, PEER_KEY_BYTES) == 0;
}

bool key_works(int64_t retired_at, int life, int64_t now)
{
    return retired_at == 0 || now - KEY_GRACE_SECONDS - life <= retired_at;
}

bool pin_accepts(const struct pin *pin, const uint8_t *key, int64_t now)
{
    for (size_t i = 0; i < pin->count; i++)
        if (is_same(pin->former[i].key, key) && key_works(pin->former[i].retired_at, 0, now))
            return true;
    return is_same(pin->key, key);
}

bool pin_has_had(const struct pin *pin, const uint8_t *key)
{
    for (size_t i = 0; i < pin->count; i++)
        if (is_same(pin->former[i].key, key))
            return true;
    return is_same(pin->key, key) || is_same(pin->card_key, key);
}

static bool retire_last(struct pin *pin, int64_t now)
{
    if (pin->count == 0 || pin->former[pin->count - 1].retired_at != 0)
        return false;
    pin->former[pin->count - 1].retired_at = now;
    return true;
}

static void advance(struct pin *pin, const uint8_t *successor, int64_t now)
{
    retire_last(pin, now);
    if (pin->count == MAX_FORMER_KEYS)
        memmove(pin->former, pin->former + 1, --pin->count * sizeof *pin->former);
    pin->former[pin->count].retired_at = 0;
    memcpy(pin->former[pin->count++].key, pin->key, PEER_KEY_BYTES);
    memcpy(pin->key, successor, PEER_KEY_BYTES);
}

bool pin_follow(struct pin *pin, const char *site, const struct key_claim *claim, int64_t now)
{
    if (is_same(pin->key, claim->key))
        return !claim->is_rotating && retire_last(pin, now);

    struct pin moved = *pin;
    for (size_t i = 0; i < claim->count; i++) {
        const uint8_t *successor = i + 1 < claim->count ? claim->lineage[i + 1].key : claim->key;
        if (is_same(moved.key, claim->lineage[i].key) && is_genuine(site, &claim->lineage[i], successor))
            advance(&moved, successor, now);
    }
    if (!is_same(moved.key, claim->key))
        return false;
    if (!claim->is_rotating)
        retire_last(&moved, now);
    *pin = moved;
    return true;
}

static char *pin_path(const char *logins, const char *site)
{
    return g_strdup_printf("%s/" PEERS_FOLDER "/%s" PIN_SUFFIX, logins, site);
}

static bool parse_line(struct pin *pin, char *line, unsigned number)
{
    const char *digits = strsep(&line, " ");

    if (number <= 2)
        return hex_parse(digits, number == 1 ? pin->card_key : pin->key, PEER_KEY_BYTES);
    if (pin->count == MAX_FORMER_KEYS || !line)
        return false;
    struct former_key *former = &pin->former[pin->count++];
    return hex_parse(digits, former->key, PEER_KEY_BYTES) &&
           g_ascii_string_to_signed(line, 10, 0, INT64_MAX, &former->retired_at, NULL);
}

bool pin_load(struct pin *pin, const char *logins, const struct peer *peer, GError **err)
{
    g_autofree char *path = pin_path(logins, peer->site);
    struct pin saved = {0};

    *pin = saved;
    memcpy(pin->card_key, peer->key, PEER_KEY_BYTES);
    memcpy(pin->key, peer->key, PEER_KEY_BYTES);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *text = lines_read_file(path, MAX_FILE_BYTES, err);
    if (!text)
        return false;
    bool is_whole = true;
    for (struct lines lines = {text}; is_whole && lines_next(&lines);)
        is_whole = parse_line(&saved, lines.line, lines.number);
    if (!is_whole || sodium_is_zero(saved.key, PEER_KEY_BYTES))
        return error_set(err, ERR__BAD_INPUT, "%s is damaged: remove it, and trust the site's card again", path);
    if (pin_has_had(&saved, peer->key))
        *pin = saved;
    memcpy(pin->card_key, peer->key, PEER_KEY_BYTES);
    return true;
}

bool pin_save(const struct pin *pin, const char *logins, const char *site, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autofree char *path = pin_path(logins, site);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%s\n%s\n", hex_format(pool, pin->card_key, PEER_KEY_BYTES),
                    hex_format(pool, pin->key, PEER_KEY_BYTES));
    for (size_t i = 0; i < pin->count; i++)
        g_string_append_printf(text, "%s %" G_GINT64_FORMAT "\n", hex_format(pool, pin->former[i].key, PEER_KEY_BYTES),
                               pin->former[i].retired_at);
    return g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0644, err);
}

const char *key_fingerprint(arena *pool, const uint8_t *key)
{
    uint8_t digest[FINGERPRINT_BYTES];
    GString *text = g_string_new(NULL);

    crypto_generichash(digest, sizeof digest, key, PEER_KEY_BYTES, NULL, 0);
    for (size_t i = 0; i < sizeof digest; i += 2)
        g_string_append_printf(text, "%s%02x%02x", i ? ":" : "", digest[i], digest[i + 1]);
    return arena_adopt(pool, g_string_free(text, false));
}
