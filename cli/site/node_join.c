/* skerry node join: the site's munge key, and a unit that runs skerry-noded --conf-server. */
#include "cli/site/node.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/command/command.h"
#include "cli/site/system_tools.h"
#include "common/conf/conf.h"
#include "common/process/spawn.h"

#define OPTIONS_FILE "/etc/default/skerry-noded"
#define MUNGE_FOLDER "/etc/munge"
#define MUNGE_KEY MUNGE_FOLDER "/munge.key"

enum {
    LEAST_KEY_BYTES = 32,
    MOST_KEY_BYTES = 1024,
};

#define FIELD(member) offsetof(struct request, member)

const struct option_row node_join_options[] = {
    {"key", 0, "FILE", option_text, FIELD(munge_key), "install this munge key first; - is standard input"},
    {"cluster", 0, "NAME", option_text, FIELD(clusters), "the node's cluster, if several have one of its name"},
    {"slurm-user", 0, "NAME", option_text, FIELD(slurm_user), "SlurmUser, if it is neither root nor slurm"},
    {0},
};

/* As one text, with spaces between them. */
static const char *compose_options(const struct request *request, GError **err)
{
    const struct conf_pair options[] = {
        {"conf-server", request->operands[0]}, {"cluster", request->clusters}, {"slurm-user", request->slurm_user}};
    const char *text = "";

    for (const struct conf_pair *option = options; option < options + G_N_ELEMENTS(options); option++) {
        if (option->value && strpbrk(option->value, " \t\n\"'\\$")) {
            error_set(err, ERR__BAD_INPUT, "\"%s\" is not a name", option->value);
            return NULL;
        }
        if (option->value)
            text = arena_printf(request->pool, "%s%s--%s=%s", text, *text ? " " : "", option->key, option->value);
    }
    return text;
}

static bool systemctl(arena *pool, const char *action, const char *unit, GError **err)
{
    return tool_run(pool, (const char *[]){"systemctl", action, unit, NULL}, err);
}

static GBytes *read_key(const char *path, GError **err)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char key[MOST_KEY_BYTES + 1];

    if (!file) {
        error_set_errno(err, "cannot open %s", path);
        return NULL;
    }
    const size_t size = fread(key, 1, sizeof key, file);
    if (file != stdin)
        (void)fclose(file);
    if (size >= LEAST_KEY_BYTES && size <= MOST_KEY_BYTES)
        return g_bytes_new(key, size);
    error_set(err, ERR__BAD_INPUT, "--key: %s is not a munge key, which has from %d to %d bytes", path, LEAST_KEY_BYTES,
              MOST_KEY_BYTES);
    return NULL;
}

static bool write_key(GBytes *key, GError **err)
{
    struct stat folder;
    size_t size = 0;
    const char *bytes = g_bytes_get_data(key, &size);

    return (stat(MUNGE_FOLDER, &folder) == 0 || error_set_errno(err, "cannot use " MUNGE_FOLDER)) &&
           g_file_set_contents_full(MUNGE_KEY, bytes, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, err) &&
           (lchown(MUNGE_KEY, folder.st_uid, folder.st_gid) == 0 ||
            error_set_errno(err, "cannot hand over " MUNGE_KEY));
}

/* skerry-noded fetches the files, and finds whether this host can be the node that they describe. */
static bool try_options(arena *pool, const char *options, GError **err)
{
    g_auto(GStrv) words = g_strsplit(arena_printf(pool, "- -D --check %s", options), " ", 0);

    g_free(words[0]);
    words[0] = g_strdup(spawn_sibling("skerry-noded"));
    return systemctl(pool, "start", "munge", err) && tool_run(pool, (const char **)words, err);
}

/* The key that was there is kept under another name, and put back if the new one does not do. */
static bool try_with_key(arena *pool, GBytes *key, const char *options, GError **err)
{
    const char *kept = arena_printf(pool, MUNGE_KEY ".%" G_GINT64_FORMAT, g_get_real_time() / G_USEC_PER_SEC);
    g_autoptr(GBytes) present = read_key(MUNGE_KEY, NULL);

    if (present && g_bytes_equal(present, key))
        return try_options(pool, options, err);
    const bool had_one = link(MUNGE_KEY, kept) == 0;
    if (!had_one && errno != ENOENT)
        return error_set_errno(err, "could not keep the old key as %s", kept);
    if (write_key(key, err) && systemctl(pool, "restart", "munge", err) && try_options(pool, options, err)) {
        printf("Wrote " MUNGE_KEY "%s%s\n", had_one ? "; the old key is " : "", had_one ? kept : "");
        return true;
    }
    if ((had_one ? rename(kept, MUNGE_KEY) : unlink(MUNGE_KEY)) == 0)
        systemctl(pool, "restart", "munge", NULL);
    return false;
}

static bool check_unjoined(arena *pool, GError **err)
{
    if (geteuid() != 0)
        return error_set(err, ERR__DENIED, "run this as root");
    if (g_file_test(OPTIONS_FILE, G_FILE_TEST_EXISTS))
        return error_set(err, ERR__EXISTS, "this host has joined already: edit or remove " OPTIONS_FILE);
    return !systemctl(pool, "is-active", "skerry-noded", NULL) ||
           error_set(err, ERR__EXISTS, "skerry-noded is running: stop it first, which leaves its jobs alone");
}

bool node_join(const struct request *request, GError **err)
{
    arena *pool = request->pool;
    const char *options = compose_options(request, err);

    if (!options || !check_unjoined(pool, err))
        return false;
    g_autoptr(GBytes) key = request->munge_key ? read_key(request->munge_key, err) : NULL;
    if (request->munge_key ? !key || !try_with_key(pool, key, options, err) : !try_options(pool, options, err))
        return false;
    if (g_file_test(CONF_USUAL_PATH, G_FILE_TEST_EXISTS))
        command_note("warning: outside jobs, commands here read " CONF_USUAL_PATH " for as long as it exists");
    return tool_write_file(OPTIONS_FILE, arena_printf(pool, "SKERRY_NODED_OPTIONS=\"%s\"\n", options), 0644, err) &&
           systemctl(pool, "enable", "skerry-noded", err) && systemctl(pool, "start", "skerry-noded", err);
}
