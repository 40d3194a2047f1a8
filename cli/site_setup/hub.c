/* Writes a hub's folder: who is admitted, and nats.conf. */
#include "cli/site_setup/hub.h"

#include <string.h>

#include "cli/site_setup/hub_keys.h"
#include "cli/site_setup/site.h"
#include "common/auth/secret.h"
#include "common/base/each.h"
#include "common/bus/subject.h"

/* After a site's name. */
#define CARD_SUFFIX ".card"
#define OLD_CARD_SUFFIX ".old" /* the card before, while its link key is still in use */
#define INVITATION_SUFFIX ".invitation"

enum {
    DEFAULT_PORT = 7422
};

static const struct setting hub_settings[] = {
    {"Host", &setting_text, offsetof(struct hub, host), "localhost"},
    {"Listen", &setting_text, offsetof(struct hub, listen), "localhost"},
    {"Port", &setting_port, offsetof(struct hub, port)},
    {0},
};

static const char *file_of(arena *pool, const char *folder, const char *site, const char *suffix)
{
    return arena_printf(pool, "%s/%s%s", folder, site, suffix);
}

static bool has_file_of(arena *pool, const char *folder, const char *site, const char *suffix)
{
    return !strchr(site, '/') && g_file_test(file_of(pool, folder, site, suffix), G_FILE_TEST_EXISTS);
}

/* It names the key as well as the site, so a certificate is worthless once the site's card has another key. */
static const char *common_name(arena *pool, const struct peer *site)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, site->link_key, -1);
    return arena_printf(pool, "CN=%.30s.%.32s", site->site, digest);
}

struct hub *hub_load(arena *pool, const char *folder, GError **err)
{
    struct hub *hub = ARENA_NEW(pool, struct hub, 1);

    return setting_load_file(hub_settings, hub, pool, hub_file(pool, folder, "address"), FINDING_INVALID, err) ? hub
                                                                                                               : NULL;
}

static bool check_link_key(const struct card *card, GError **err)
{
    return card->peer.link_key ||
           error_set(err, ERR__BAD_INPUT, "the card of site \"%s\" has no LinkKey", card->peer.site);
}

static int compare_cards(const void *left, const void *right)
{
    return strcmp((*(struct card *const *)left)->peer.site, (*(struct card *const *)right)->peer.site);
}

/* Sorted, so that nats.conf changes, and the server starts again, only when it must. The caller frees the array. */
static GPtrArray *list_cards(arena *pool, const char *folder, const char *suffix, GError **err)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, err);
    g_autoptr(GPtrArray) cards = g_ptr_array_new();

    if (!listing)
        return NULL;
    for (const char *name = NULL; (name = g_dir_read_name(listing));) {
        if (!g_str_has_suffix(name, suffix))
            continue;
        struct card *card = card_load(pool, hub_file(pool, folder, name), err);
        if (!card || !check_link_key(card, err))
            return NULL;
        g_ptr_array_add(cards, card);
    }
    g_ptr_array_sort(cards, compare_cards);
    return g_steal_pointer(&cards);
}

static bool append_users(GString *conf, arena *pool, const char *folder, const char *suffix, GError **err)
{
    g_autoptr(GPtrArray) cards = list_cards(pool, folder, suffix, err);

    if (!cards)
        return false;
    EACH_ITEM (const struct card, card, cards) {
        g_autofree char *token = subject_token(card->peer.site);
        g_string_append_printf(conf, "  {user: \"%s\", permissions: {subscribe: [\"%s.>\", \"_.everyone.>\"]}}\n",
                               common_name(pool, &card->peer), token);
    }
    return true;
}

/* The port for ordinary clients is of no use here, but cannot be turned off, so it too wants a certificate. A server
 * with no users would let everyone in, so there is always one, which no certificate names. */
static bool write_server_conf(arena *pool, const char *folder, const struct hub *hub, GError **err)
{
    g_autoptr(GString) conf = g_string_new(NULL);
    const char *tls = hub_keys_conf(pool, folder);

    logins_start_conf(conf, true);
    g_string_append_printf(conf, "host: \"127.0.0.1\"\nport: -1\n%s\n", tls);
    g_string_append_printf(conf, "leafnodes {\n  host: \"%s\"\n  port: %u\n  no_advertise: true\n  %s\n}\n",
                           hub->listen, hub->port, tls);
    g_string_append(conf, "authorization {users: [\n  {user: \"nobody\"}\n");
    if (!append_users(conf, pool, folder, CARD_SUFFIX, err) || !append_users(conf, pool, folder, OLD_CARD_SUFFIX, err))
        return false;
    g_string_append(conf, "]}\n");
    return hub_keys_init(pool, folder, hub->host, err) &&
           secret_write(hub_file(pool, folder, "nats.conf"), conf->str, err);
}

struct hub *hub_plan(arena *pool, const char *folder, const char *host, const char *listen, const char *port,
                     GError **err)
{
    struct hub *hub = hub_load(pool, folder, NULL);

    if (!hub)
        hub = arena_copy(pool, &(struct hub){.listen = "0.0.0.0", .port = DEFAULT_PORT}, sizeof *hub);
    hub->host = host;
    hub->listen = listen ? listen : hub->listen;
    if (port && !setting_apply(hub_settings, hub, pool, (struct conf_pair){"Port", port}, err))
        return NULL;
    return host_check(hub->host, err) && host_check(hub->listen, err) ? hub : NULL;
}

bool hub_init(arena *pool, const char *folder, const struct hub *hub, GError **err)
{
    const char *address = arena_printf(pool, "Host=%s\nListen=%s\nPort=%u\n", hub->host, hub->listen, hub->port);

    if (g_mkdir_with_parents(folder, 0700) < 0)
        return error_set_errno(err, "cannot make the folder %s", folder);
    return write_server_conf(pool, folder, hub, err) && secret_write(hub_file(pool, folder, "address"), address, err);
}

static struct invitation *invite(arena *pool, const char *folder, const struct hub *hub, const struct peer *site,
                                 GError **err)
{
    const char *subject = arena_printf(pool, "/%s", common_name(pool, site));
    const char *own = hub_keys_certificate(pool, folder, err);
    const char *theirs = own ? hub_keys_certify(pool, folder, subject, site->link_key, err) : NULL;
    const struct invitation invitation = {site->site, record_last_day(pool), NULL, hub->host, hub->port, own, theirs};

    if (own && !theirs)
        error_prefix(err, "cannot certify the LinkKey of site \"%s\"", site->site);
    return theirs ? arena_copy(pool, &invitation, sizeof invitation) : NULL;
}

/* Only a key that is admitted already can stay. */
static bool keep_old_key(arena *pool, const char *folder, const struct card *card, GError **err)
{
    static const char *const suffixes[] = {CARD_SUFFIX, OLD_CARD_SUFFIX};
    const char *old = file_of(pool, folder, card->peer.site, OLD_CARD_SUFFIX);

    for (size_t i = 0; card->old_link_key && i < G_N_ELEMENTS(suffixes); i++) {
        const struct card *earlier = card_load(pool, file_of(pool, folder, card->peer.site, suffixes[i]), NULL);
        if (earlier && g_strcmp0(earlier->peer.link_key, card->old_link_key) == 0 &&
            strcmp(card->old_link_key, card->peer.link_key) != 0)
            return secret_write(old, earlier->text, err);
    }
    return file_remove(old, err);
}

static bool is_same_site(arena *pool, const struct card *earlier, const struct card *card)
{
    const struct key_claim claim = card_key_claim(pool, card);
    struct pin pin = {0};

    memcpy(pin.key, earlier->peer.key, PEER_KEY_BYTES);
    pin_follow(&pin, card->peer.site, &claim, 0);
    return pin_has_had(&pin, card->peer.key) || g_strcmp0(earlier->peer.link_key, card->peer.link_key) == 0;
}

bool hub_check_name(arena *pool, const char *folder, const struct card *card, GError **err)
{
    const char *site = card->peer.site;
    const struct card *earlier = card_load(pool, file_of(pool, folder, site, CARD_SUFFIX), NULL);

    return !earlier || is_same_site(pool, earlier, card) ||
           error_set(err, ERR__EXISTS,
                     "the hub has another site called \"%s\", with the key %s: if this one is to take its place, first "
                     "run \"skerry hub expel %s %s\"",
                     site, key_fingerprint(pool, earlier->peer.key), folder, site);
}

struct invitation *hub_admit(arena *pool, const char *folder, const struct card *card, GError **err)
{
    const struct hub *hub = check_link_key(card, err) ? hub_load(pool, folder, err) : NULL;
    struct invitation *invitation = hub ? invite(pool, folder, hub, &card->peer, err) : NULL;

    if (!invitation || !keep_old_key(pool, folder, card, err) ||
        !secret_write(file_of(pool, folder, card->peer.site, CARD_SUFFIX), card->text, err) ||
        !write_server_conf(pool, folder, hub, err))
        return NULL;
    return invitation;
}

bool hub_has_issued(arena *pool, const char *folder, const struct invitation *invitation)
{
    return g_strcmp0(hub_keys_certificate(pool, folder, NULL), invitation->hub_certificate) == 0;
}

const char *hub_save_invitation(arena *pool, const char *folder, const struct invitation *invitation, GError **err)
{
    const char *path = file_of(pool, folder, invitation->site, INVITATION_SUFFIX);

    return file_write_public(path, invitation_format(pool, invitation), err) ? path : NULL;
}

bool hub_expel(arena *pool, const char *folder, const char *site, GError **err)
{
    static const char *const suffixes[] = {OLD_CARD_SUFFIX, INVITATION_SUFFIX, HUB_LOCAL_SITE_SUFFIX, CARD_SUFFIX};
    const struct hub *hub = hub_load(pool, folder, err);

    if (!hub)
        return false;
    if (!has_file_of(pool, folder, site, CARD_SUFFIX))
        return error_set(err, ERR__NOT_FOUND, "the hub in %s has no site \"%s\"", folder, site);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (!file_remove(file_of(pool, folder, site, suffixes[i]), err))
            return false;
    return write_server_conf(pool, folder, hub, err);
}

bool hub_has_old_key(arena *pool, const char *folder, const char *site)
{
    return has_file_of(pool, folder, site, OLD_CARD_SUFFIX);
}

bool hub_expel_old_key(arena *pool, const char *folder, const char *site, GError **err)
{
    const struct hub *hub = hub_load(pool, folder, err);

    if (!hub)
        return false;
    if (!hub_has_old_key(pool, folder, site))
        return error_set(err, ERR__NOT_FOUND, "the hub in %s has no old key of site \"%s\"", folder, site);
    return file_remove(file_of(pool, folder, site, OLD_CARD_SUFFIX), err) && write_server_conf(pool, folder, hub, err);
}

GPtrArray *hub_begin_rotation(arena *pool, const char *folder, GError **err)
{
    const struct hub *hub = hub_load(pool, folder, err);
    g_autoptr(GPtrArray) cards = hub ? list_cards(pool, folder, CARD_SUFFIX, err) : NULL;
    g_autoptr(GPtrArray) invitations = g_ptr_array_new();

    if (!cards || !hub_keys_begin_rotation(pool, folder, hub->host, err) || !write_server_conf(pool, folder, hub, err))
        return NULL;
    EACH_ITEM (const struct card, card, cards) {
        struct invitation *invitation = invite(pool, folder, hub, &card->peer, err);
        if (!invitation)
            return NULL;
        g_ptr_array_add(invitations, invitation);
    }
    return g_steal_pointer(&invitations);
}

bool hub_finish_rotation(arena *pool, const char *folder, GError **err)
{
    const struct hub *hub = hub_load(pool, folder, err);

    return hub && hub_keys_finish_rotation(pool, folder, hub->host, err) && write_server_conf(pool, folder, hub, err);
}
