/* The file's first line is the seed of the present key. Each former key has a line of its succession, its ticket key,
 * the time of its retirement and, until that, its seed. */
#include "common/auth/site_keys.h"

#include <sodium.h>
#include <string.h>

#include "common/auth/secret.h"
#include "common/text/hex.h"
#include "common/text/lines.h"

static bool parse_seed(const char *digits, struct signing_key *key)
{
    uint8_t seed[crypto_sign_SEEDBYTES];

    return hex_parse(digits, seed, sizeof seed) && crypto_sign_seed_keypair(key->public, key->secret, seed) == 0;
}

static const char *format_seed(arena *pool, const struct signing_key *key)
{
    uint8_t seed[crypto_sign_SEEDBYTES];

    crypto_sign_ed25519_sk_to_seed(seed, key->secret);
    return hex_format(pool, seed, sizeof seed);
}

static bool parse_former(const char *line, struct site_keys *keys)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    const size_t at = keys->count++;

    return at < MAX_FORMER_KEYS && g_strv_length(words) >= 3 &&
           hex_parse(words[0], &keys->lineage[at], sizeof *keys->lineage) &&
           hex_parse(words[1], keys->ticket_keys[at], TICKET_KEY_BYTES) &&
           g_ascii_string_to_signed(words[2], 10, 0, INT64_MAX, &keys->retired_at[at], NULL) &&
           (keys->retired_at[at] != 0 || (words[3] && parse_seed(words[3], &keys->previous)));
}

bool site_keys_load(struct site_keys *keys, const char *logins, GError **err)
{
    g_autofree char *path = g_build_filename(logins, SIGNING_KEY_FILE, NULL);
    g_autofree char *text = secret_read_text(path, err);

    if (!text)
        return false;
    if (sodium_init() < 0)
        return error_set(err, ERR__SYSTEM, "could not start libsodium");
    *keys = (struct site_keys){0};
    struct lines lines = {g_strstrip(text)};
    if (!lines_next(&lines) || !parse_seed(lines.line, &keys->present))
        return error_set(err, ERR__BAD_INPUT, "%s does not hold %d hexadecimal digits", path, 2 * SECRET_BYTES);
    while (lines_next(&lines))
        if (!parse_former(lines.line, keys))
            return error_set(err, ERR__BAD_INPUT, "%s is damaged at line %u", path, lines.number);
    return true;
}

bool site_keys_save(const struct site_keys *keys, const char *logins, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GString) text = g_string_new(format_seed(pool, &keys->present));

    for (size_t i = 0; i < keys->count; i++)
        g_string_append_printf(text, "\n%s %s %" G_GINT64_FORMAT,
                               hex_format(pool, &keys->lineage[i], sizeof *keys->lineage),
                               hex_format(pool, keys->ticket_keys[i], TICKET_KEY_BYTES), keys->retired_at[i]);
    if (site_keys_are_rotating(keys))
        g_string_append_printf(text, " %s", format_seed(pool, &keys->previous));
    g_string_append_c(text, '\n');
    return secret_write(arena_printf(pool, "%s/" SIGNING_KEY_FILE, logins), text->str, err);
}

bool site_keys_are_rotating(const struct site_keys *keys)
{
    return keys->count > 0 && keys->retired_at[keys->count - 1] == 0;
}

static void forget_oldest(struct site_keys *keys)
{
    keys->count--;
    memmove(keys->lineage, keys->lineage + 1, keys->count * sizeof *keys->lineage);
    memmove(keys->ticket_keys, keys->ticket_keys + 1, keys->count * sizeof *keys->ticket_keys);
    memmove(keys->retired_at, keys->retired_at + 1, keys->count * sizeof *keys->retired_at);
}

void site_keys_begin_rotation(struct site_keys *keys, const char *site)
{
    if (site_keys_are_rotating(keys))
        return;
    if (keys->count == MAX_FORMER_KEYS)
        forget_oldest(keys);
    keys->previous = keys->present;
    crypto_sign_keypair(keys->present.public, keys->present.secret);
    keys->lineage[keys->count] = succession_sign(site, keys->previous.secret, keys->present.public);
    ticket_key_derive(keys->ticket_keys[keys->count], &keys->previous);
    keys->retired_at[keys->count++] = 0;
}

void site_keys_finish_rotation(struct site_keys *keys, int64_t now)
{
    if (site_keys_are_rotating(keys))
        keys->retired_at[keys->count - 1] = now;
    keys->previous = (struct signing_key){0};
}

struct pin site_keys_as_pin(const struct site_keys *keys)
{
    struct pin pin = {.count = keys->count};

    memcpy(pin.key, keys->present.public, PEER_KEY_BYTES);
    for (size_t i = 0; i < keys->count; i++) {
        memcpy(pin.former[i].key, keys->lineage[i].key, PEER_KEY_BYTES);
        pin.former[i].retired_at = keys->retired_at[i];
    }
    return pin;
}

void ticket_key_derive(uint8_t ticket_key[TICKET_KEY_BYTES], const struct signing_key *key)
{
    crypto_kdf_derive_from_key(ticket_key, TICKET_KEY_BYTES, 1, "skticket", key->secret);
}
