/* Giving a process a /tmp and a /var/tmp of its job's own. The PAM module shares this, so it needs only libc. */
#pragma once

#include <stdbool.h>

enum {
    PRIVATE_TMP_FOLDERS = 2
};

bool private_tmp_is_possible(void);

/* Whether a path is out of sight after private_tmp_enter. */
bool private_tmp_hides(const char *path);

/* Mounts two folders over /tmp and /var/tmp, for this process and its children alone. Sets errno on failure. */
bool private_tmp_enter(const char *const sources[PRIVATE_TMP_FOLDERS]);
