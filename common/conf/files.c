#include "common/conf/files.h"

#include <string.h>

#include "common/base/pb.h"
#include "common/text/list.h"

enum {
    EMPTY_DIGEST = 0 /* such a file is as good as none */
};

static const char companions[] = "cgroup.conf,gres.conf,topology.conf,burst_buffer.conf,nonstop.conf";

/* A node only checks the others. */
static const char files_that_shape_jobs[] = "slurm.conf,cgroup.conf,gres.conf";

/* How a host reaches the site and where it keeps its state, in which it may differ from the controller. */
static const char keys_of_hosts[] = "AuthInfo,BusHost,BusPort,BusLogins,SlurmdSpoolDir,StateSaveLocation,EmulateNodes";

struct copy {
    GString *text;
    GString *compared; /* the same, with keys in lower case and without those of hosts */
};

static bool copy_line(const struct conf_line *line, void *context, GError **err G_GNUC_UNUSED)
{
    struct copy *copy = context;
    const size_t start = copy->compared->len;

    reader_append_line(copy->text, line);
    for (const struct conf_pair *pair = line->pairs; pair < line->pairs + line->count; pair++) {
        if (list_contains_any_case(keys_of_hosts, pair->key))
            continue;
        g_autofree char *key = g_ascii_strdown(pair->key, -1);
        reader_append_pair(copy->compared, key, pair->value);
        g_string_append_c(copy->compared, ' ');
    }
    if (copy->compared->len > start)
        g_string_append_c(copy->compared, '\n');
    return true;
}

static uint64_t digest_of(const GString *text)
{
    g_autofree char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);

    digits[2 * sizeof(uint64_t)] = '\0';
    return text->len > 0 ? g_ascii_strtoull(digits, NULL, 16) : EMPTY_DIGEST;
}

/* Reads the file at path, unless text is given. */
static bool add_file(struct conf_files *files, arena *pool, const char *path, const char *text, GError **err)
{
    g_autoptr(GString) copied = g_string_new(NULL);
    g_autoptr(GString) compared = g_string_new(NULL);
    const struct reader reader = {copy_line, &(struct copy){copied, compared}};

    if (!(text ? reader_read_text(&reader, path, text, err) : reader_read_file(&reader, path, err)))
        return false;
    ConfFile *file = PB_NEW(pool, conf_file);
    ConfDigest *digest = PB_NEW(pool, conf_digest);
    file->name = digest->name = arena_adopt(pool, g_path_get_basename(path));
    file->text = arena_strdup(pool, copied->str);
    digest->digest = digest_of(compared);
    PB_ADD(pool, files->texts, files, file);
    PB_ADD(pool, files->digests, files, digest);
    return true;
}

const struct conf_files *conf_files_read(const struct conf *conf)
{
    struct conf_files *files = ARENA_NEW(conf->pool, struct conf_files, 1);
    g_auto(GStrv) names = g_strsplit(companions, ",", 0);

    *files = (struct conf_files){PB_NEW(conf->pool, conf_files), PB_NEW(conf->pool, conf_digests)};
    add_file(files, conf->pool, "slurm.conf", conf->text->str, NULL);
    for (char **name = names; *name; name++) {
        const char *path = conf_companion(conf, *name, conf->pool);
        g_autoptr(GError) err = NULL;

        if (path && !add_file(files, conf->pool, path, NULL, &err) && list_contains(files_that_shape_jobs, *name))
            files->failure = arena_strdup(conf->pool, err->message);
    }
    return files;
}

static bool has_file(const ConfDigests *digests, const ConfDigest *wanted)
{
    for (size_t i = 0; i < digests->n_files; i++)
        if (strcmp(digests->files[i]->name, wanted->name) == 0)
            return digests->files[i]->digest == wanted->digest;
    return wanted->digest == EMPTY_DIGEST;
}

const char *conf_files_find_stale(const ConfDigests *controller, const ConfDigests *node)
{
    for (size_t i = 0; i < controller->n_files; i++)
        if (!has_file(node, controller->files[i]) && list_contains(files_that_shape_jobs, controller->files[i]->name))
            return controller->files[i]->name;
    return NULL;
}

static bool has_all(const ConfDigests *digests, const ConfDigests *wanted)
{
    for (size_t i = 0; i < wanted->n_files; i++)
        if (!has_file(digests, wanted->files[i]))
            return false;
    return true;
}

bool conf_files_are_same(const ConfDigests *one, const ConfDigests *other)
{
    return has_all(one, other) && has_all(other, one);
}
