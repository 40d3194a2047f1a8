/* Makes and reads the files that hold secrets. */
#include "common/auth/secret.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

#include "common/text/lines.h"

enum {
    SECRET_DIGITS = 2 * SECRET_BYTES,
    MAX_FILE_BYTES = 16 << 10,
};

bool secret_renew(const char *path, GError **err)
{
    uint8_t bytes[SECRET_BYTES];
    char digits[SECRET_DIGITS + 1];

    randombytes_buf(bytes, sizeof bytes);
    return secret_write(path, sodium_bin2hex(digits, sizeof digits, bytes, sizeof bytes), err);
}

bool secret_create(const char *path, GError **err)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) || secret_renew(path, err);
}

char *secret_read_text(const char *path, GError **err)
{
    g_autofree char *text = lines_read_file(path, MAX_FILE_BYTES, err);
    struct stat status;

    if (!text || stat(path, &status) < 0 || !(status.st_mode & S_IRWXO))
        return g_steal_pointer(&text);
    error_set(err, ERR__DENIED, "%s is open to every user: its mode should be 0600", path);
    return NULL;
}

char *secret_read(const char *path, GError **err)
{
    g_autofree char *text = secret_read_text(path, err);

    if (!text || (strlen(g_strstrip(text)) == SECRET_DIGITS && strspn(text, "0123456789abcdef") == SECRET_DIGITS))
        return g_steal_pointer(&text);
    error_set(err, ERR__BAD_INPUT, "%s does not hold %d hexadecimal digits", path, SECRET_DIGITS);
    return NULL;
}

bool secret_write(const char *path, const char *text, GError **err)
{
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    err);
}
