/* Passwords and keys, each in a file of its own that only its owner reads. */
#pragma once

#include "common/base/error.h"

enum {
    SECRET_BYTES = 32
};

/* Write SECRET_BYTES random bytes in hexadecimal: secret_create only if the file does not exist. */
bool secret_renew(const char *path, GError **err);
bool secret_create(const char *path, GError **err);

/* The caller frees the text. Refuses a file that every user may read. */
char *secret_read(const char *path, GError **err);

/* Likewise, for a file that may hold more than one secret's digits. */
char *secret_read_text(const char *path, GError **err);

/* Replaces a file, all at once, with one of mode 0600. */
bool secret_write(const char *path, const char *text, GError **err);
