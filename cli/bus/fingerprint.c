/* Goes by what the files hold, because a copy may keep a file's time, and a repeated set-up changes only that. */
#include "cli/bus/fingerprint.h"

#include "common/text/lines.h"

/* As Skerry writes them. */
#define NAMED_FILE "(?:include|_file:) \"((?:[^\"\\\\]|\\\\.)*)\""

enum {
    MAX_FILE_BYTES = 1 << 20,
    MAX_DEPTH = 2, /* nats.conf includes hub.conf, which names certificates */
};

static void add_file(GChecksum *digest, const GRegex *named_file, const char *path, unsigned depth)
{
    g_autofree char *text = lines_read_file(path, MAX_FILE_BYTES, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GMatchInfo) match = NULL;

    if (!text)
        return;
    g_checksum_update(digest, (const guchar *)text, -1);
    if (depth == MAX_DEPTH)
        return;
    for (g_regex_match(named_file, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *quoted = g_match_info_fetch(match, 1);
        g_autofree char *name = g_strcompress(quoted);
        g_autofree char *named = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);

        add_file(digest, named_file, named, depth + 1);
    }
}

char *fingerprint_conf(const char *path)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GRegex) named_file = g_regex_new(NAMED_FILE, G_REGEX_RAW, 0, NULL);

    add_file(digest, named_file, path, 0);
    return g_strdup(g_checksum_get_string(digest));
}
