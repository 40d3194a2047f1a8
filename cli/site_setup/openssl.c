/* Runs openssl, and moves PEM bodies in and out of files. */
#include "cli/site_setup/openssl.h"

#include <string.h>

#include "common/auth/secret.h"
#include "common/process/spawn.h"
#include "common/text/lines.h"

enum {
    PEM_LINE_LENGTH = 64,
    MAX_PEM_BYTES = 16 << 10,
};

static const char *body_of(arena *pool, char *pem)
{
    GString *body = g_string_new(NULL);

    for (struct lines lines = {pem}; lines_next(&lines);)
        if (*lines.line != '-')
            g_string_append(body, lines.line);
    return arena_adopt(pool, g_string_free(body, false));
}

char *openssl_output(arena *pool, const char *const *arguments, GError **err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;

    g_strv_builder_add(builder, "openssl");
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    if (!spawn_run(&(struct spawn_spec){(const char **)argv, .searches_path = true}, &status, &output, &complaint, err))
        return NULL;
    if (status == 0)
        return arena_strdup(pool, output);
    error_set(err, ERR__SYSTEM, "openssl %s failed: %.*s", arguments[0], (int)strcspn(complaint, "\n"), complaint);
    return NULL;
}

const char *openssl_run(arena *pool, const char *const *arguments, GError **err)
{
    char *pem = openssl_output(pool, arguments, err);

    return pem ? body_of(pool, pem) : NULL;
}

bool openssl_certificate_end(arena *pool, const char *path, int64_t *end, GError **err)
{
    const char *const arguments[] = {"x509", "-noout", "-enddate", "-dateopt", "iso_8601", "-in", path, NULL};
    char *line = openssl_output(pool, arguments, err);
    const char *date = line ? strchr(g_strchomp(line), '=') : NULL;
    g_autoptr(GDateTime) time = date ? g_date_time_new_from_iso8601(date + 1, NULL) : NULL;

    if (time)
        *end = g_date_time_to_unix(time);
    return line && (time || error_set(err, ERR__BAD_INPUT, "cannot read the date in %s", path));
}

bool openssl_create_key(arena *pool, const char *path, GError **err)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    const char *key = openssl_run(pool, (const char *[]){"genpkey", "-algorithm", "ed25519", NULL}, err);
    return key && openssl_write_pem(path, "PRIVATE KEY", key, err);
}

bool openssl_write_pem(const char *path, const char *label, const char *body, GError **err)
{
    g_autoptr(GString) pem = g_string_new(NULL);
    const size_t length = strlen(body);

    g_string_append_printf(pem, "-----BEGIN %s-----\n", label);
    for (size_t at = 0; at < length; at += PEM_LINE_LENGTH)
        g_string_append_printf(pem, "%.*s\n", PEM_LINE_LENGTH, body + at);
    g_string_append_printf(pem, "-----END %s-----\n", label);
    return secret_write(path, pem->str, err);
}

const char *openssl_read_pem(arena *pool, const char *path, GError **err)
{
    g_autofree char *pem = lines_read_file(path, MAX_PEM_BYTES, err);
    return pem ? body_of(pool, pem) : NULL;
}
