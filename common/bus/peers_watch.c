/* A thread reads the files twice a second. That works on a network file system too, where inotify does not, and a slow
 * one holds up nothing else. */
#include "common/bus/peers_watch.h"

#include "common/daemon/log.h"

enum {
    POLL_MS = 500
};

struct peers_watch {
    const char *logins; /* interned, like the next */
    const char *site;
    char *digest; /* of the files, when they were last loaded */
    void (*changed)(void *context);
    void *context;
    keyring *keys;
    GThread *thread;
    GAsyncQueue *stop;

    GMutex lock;
    peers *current;
};

static void digest_file(GChecksum *digest, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    size_t size = 0;

    g_checksum_update(digest, (const guchar *)path, -1);
    if (g_file_get_contents(path, &text, &size, NULL))
        g_checksum_update(digest, (const guchar *)text, (gssize)size);
}

static char *digest_files(const char *logins)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *folder = g_build_filename(logins, PEERS_FOLDER, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    digest_file(digest, logins, SIGNING_KEY_FILE);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".conf") || g_str_has_suffix(name, PIN_SUFFIX))
            digest_file(digest, folder, name);
    return g_strdup(g_checksum_get_string(digest));
}

static bool load(peers_watch *watch, GError **err)
{
    g_autoptr(peers) loaded = peers_load(watch->logins, err);

    if (!loaded)
        return false;
    if (peers_named(loaded, watch->site))
        return error_set(err, ERR__BAD_INPUT, "site \"%s\" is listed as a peer of itself", watch->site);
    if (!keyring_load(watch->keys, loaded, err))
        return false;
    g_mutex_lock(&watch->lock);
    g_autoptr(peers) earlier G_GNUC_UNUSED = watch->current;
    watch->current = g_steal_pointer(&loaded);
    g_mutex_unlock(&watch->lock);
    return true;
}

static void poll_files(peers_watch *watch)
{
    g_autofree char *digest = digest_files(watch->logins);
    g_autoptr(GError) err = NULL;

    if (g_str_equal(digest, watch->digest))
        return;
    if (!load(watch, &err)) {
        log_recurring_error("keeping the peers and keys as they were: %s", err->message);
        return;
    }
    g_free(watch->digest);
    watch->digest = g_steal_pointer(&digest);
    log_info("took up a change of the peers or keys in %s", watch->logins);
    watch->changed(watch->context);
}

static void *keep_polling(void *data)
{
    peers_watch *watch = data;

    while (!g_async_queue_timeout_pop(watch->stop, POLL_MS * G_TIME_SPAN_MILLISECOND))
        poll_files(watch);
    return NULL;
}

peers_watch *peers_watch_new(const char *logins, const char *site, GError **err)
{
    peers_watch *watch = g_new0(peers_watch, 1);

    watch->logins = g_intern_string(logins);
    watch->site = g_intern_string(site);
    watch->keys = keyring_new(logins, site);
    watch->stop = g_async_queue_new();
    watch->current = peers_new();
    watch->digest = logins ? digest_files(logins) : NULL;
    g_mutex_init(&watch->lock);
    if (!logins || load(watch, err))
        return watch;
    peers_watch_free(watch);
    return NULL;
}

void peers_watch_start(peers_watch *watch, void (*changed)(void *context), void *context)
{
    watch->changed = changed;
    watch->context = context;
    if (watch->logins)
        watch->thread = g_thread_new("peers", keep_polling, watch);
}

void peers_watch_stop(peers_watch *watch)
{
    g_async_queue_push(watch->stop, watch);
    g_clear_pointer(&watch->thread, g_thread_join);
}

void peers_watch_free(peers_watch *watch)
{
    peers_unref(watch->current);
    keyring_free(watch->keys);
    g_async_queue_unref(watch->stop);
    g_mutex_clear(&watch->lock);
    g_free(watch->digest);
    g_free(watch);
}

keyring *peers_watch_keyring(const peers_watch *watch)
{
    return watch->keys;
}

peers *peers_watch_current(peers_watch *watch)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&watch->lock);

    return peers_ref(watch->current);
}
