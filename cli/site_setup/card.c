/* The signature comes first, so that a card that was cut short cannot pass for an unsigned one. */
#include "cli/site_setup/card.h"

#include <sodium.h>
#include <string.h>

#include "common/base/each.h"
#include "common/text/hex.h"
#include "common/text/list.h"

#define FIELD(member) offsetof(struct card, member)

static const struct setting card_settings[] = {
    {"Signature", &setting_text, FIELD(signature)},
    {"Expires", &setting_text, FIELD(last_day)},
    {"OldLinkKey", &setting_text, FIELD(old_link_key)},
    {"Lineage", &setting_text, FIELD(lineage)},
    {0},
};

struct card *card_make(arena *pool, const struct card *draft, const struct site_keys *keys)
{
    struct card *card = arena_copy(pool, &(struct card){draft->peer, draft->old_link_key}, sizeof *card);
    uint8_t signature[SIGNATURE_BYTES];

    memcpy(card->peer.key, keys->present.public, PEER_KEY_BYTES);
    card->last_day = record_last_day(pool);
    card->lineage = keys->count ? hex_format(pool, keys->lineage, keys->count * sizeof *keys->lineage) : NULL;
    const char *pairs = arena_printf(pool, "%s%s", record_format(pool, peer_settings, card, PEER_GRANTS),
                                     record_format(pool, card_settings, card, NULL));
    crypto_sign_detached(signature, NULL, (const uint8_t *)pairs, strlen(pairs), keys->present.secret);
    card->signature = hex_format(pool, signature, sizeof signature);
    card->text = arena_printf(pool, "Signature=%s\n%s", card->signature, pairs);
    return card;
}

static struct card *parse(arena *pool, struct received file, const char **pairs, GError **err)
{
    static const struct setting *const tables[] = {peer_settings, card_settings, NULL};
    struct card *card = ARENA_NEW(pool, struct card, 1);

    card->text = file.text;
    *pairs = record_parse(pool, tables, card, file, err);
    if (*pairs && peer_complete(&card->peer, pool, file.name, err))
        return card;
    error_prefix(err, "not a site's card");
    return NULL;
}

static bool check_signature(const struct card *card, const char *pairs, GError **err)
{
    uint8_t signature[SIGNATURE_BYTES];

    if (!card->signature)
        return !(card->lineage || card->old_link_key) || error_set(err, ERR__CREDENTIAL, "it has lost its Signature");
    if (hex_parse(card->signature, signature, sizeof signature) &&
        crypto_sign_verify_detached(signature, (const uint8_t *)pairs, strlen(pairs), card->peer.key) == 0)
        return true;
    return error_set(err, ERR__CREDENTIAL, "it does not match its Signature, so it has been changed or cut short");
}

bool card_check_clusters(arena *pool, const char *clusters, GError **err)
{
    static const struct setting row[] = {{"Clusters", &setting_name}, {0}};
    g_autoptr(GPtrArray) names = list_split(clusters);
    const char *parsed = NULL;

    EACH_ITEM (const char, name, names)
        if (!setting_apply(row, &parsed, pool, (struct conf_pair){row->key, name}, err))
            return false;
    return true;
}

struct card *card_accept(arena *pool, struct received file, GError **err)
{
    const char *pairs = NULL;
    struct card *card = parse(pool, file, &pairs, err);

    if (!card)
        return NULL;
    if (record_check_day(card->last_day, "\"skerry site init\" at that site renews it", err) &&
        check_signature(card, pairs, err) && card_check_clusters(pool, card->peer.clusters, err))
        return card;
    error_prefix(err, "cannot take the card in %s", file.name);
    return NULL;
}

struct card *card_load(arena *pool, const char *path, GError **err)
{
    const char *pairs = NULL;
    struct received file;

    return received_read(&file, pool, path, err) ? parse(pool, file, &pairs, err) : NULL;
}

struct key_claim card_key_claim(arena *pool, const struct card *card)
{
    const size_t count = card->lineage ? strlen(card->lineage) / (2 * sizeof(struct succession)) : 0;
    struct succession *lineage = ARENA_NEW(pool, struct succession, count + 1);
    const bool is_whole = count > 0 && hex_parse(card->lineage, lineage, count * sizeof *lineage);

    /* Only the site's messages can tell that all of its hosts have the new key. */
    return (struct key_claim){card->peer.key, lineage, is_whole ? count : 0, .is_rotating = true};
}
