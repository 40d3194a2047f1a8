/* Writes the files as skerry site does, and loads them as a daemon does. */
#include "tests/unit/common/test_site.h"

#include <glib/gstdio.h>

#include "common/auth/secret.h"
#include "common/bus/sealed.h"
#include "common/text/hex.h"
#include "tests/unit/unit.h"

static void reload(test_site *site)
{
    g_clear_pointer(&site->trusted, peers_unref);
    site->trusted = peers_load(site->folder, NULL);
    assert_true(site->trusted && keyring_load(site->keys, site->trusted, NULL));
}

static struct site_keys keys_of(const test_site *site)
{
    struct site_keys keys;

    assert_true(site_keys_load(&keys, site->folder, NULL));
    return keys;
}

static void save(test_site *site, const struct site_keys *keys)
{
    assert_true(site_keys_save(keys, site->folder, NULL));
    reload(site);
}

test_site test_site_new(const char *name)
{
    test_site site = {name, g_dir_make_tmp(NULL, NULL)};
    g_autofree char *key = g_build_filename(site.folder, SIGNING_KEY_FILE, NULL);
    g_autofree char *folder = g_build_filename(site.folder, PEERS_FOLDER, NULL);

    assert_true(secret_create(key, NULL) && g_mkdir(folder, 0700) == 0);
    test_site_restart(&site);
    return site;
}

static void remove_all(const char *path)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_all(inner);
    }
    g_remove(path);
}

void test_site_clear(test_site *site)
{
    remove_all(site->folder);
    g_free(site->folder);
    peers_unref(site->trusted);
    keyring_free(site->keys);
}

void test_site_trust(test_site *site, const test_site *other, const char *lines)
{
    g_autoptr(arena) pool = arena_new();
    const struct site_keys keys = keys_of(other);
    const char *text = arena_printf(pool, "Site=%s\nSigningKey=%s\n%s", other->name,
                                    hex_format(pool, keys.present.public, PEER_KEY_BYTES), lines);

    assert_true(secret_write(arena_printf(pool, "%s/" PEERS_FOLDER "/%s.conf", site->folder, other->name), text, NULL));
    reload(site);
}

void test_site_restart(test_site *site)
{
    g_clear_pointer(&site->keys, keyring_free);
    site->keys = keyring_new(site->folder, site->name);
    reload(site);
}

test_site test_site_copy(const test_site *site)
{
    const struct site_keys keys = keys_of(site);
    test_site copy = test_site_new(site->name);

    save(&copy, &keys);
    return copy;
}

void test_site_begin_rotation(test_site *site)
{
    struct site_keys keys = keys_of(site);

    site_keys_begin_rotation(&keys, site->name);
    save(site, &keys);
}

void test_site_finish_rotation(test_site *site, int64_t now)
{
    struct site_keys keys = keys_of(site);

    site_keys_finish_rotation(&keys, now);
    save(site, &keys);
}

const char *test_site_hears(const test_site *site, const test_site *other, int64_t now)
{
    static uint8_t words[] = "some words";
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GBytes) sealed =
        sealed_for_all(other->keys, other->trusted, "subject", now, (ProtobufCBinaryData){sizeof words, words});
    ProtobufCBinaryData message = pb_bytes(sealed);
    g_autoptr(GError) err = NULL;

    assert_null(memmem(message.data, message.len, words, sizeof words));
    if (!sealed_open(site->keys, pool, other->name, "subject", now, &message, &err))
        return g_intern_string(err->message);
    assert_int_equal(message.len, sizeof words);
    assert_memory_equal(message.data, words, sizeof words);
    return NULL;
}
