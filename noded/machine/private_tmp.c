#include "noded/machine/private_tmp.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char *const targets[PRIVATE_TMP_FOLDERS] = {"/tmp/", "/var/tmp/"};

bool private_tmp_is_possible(void)
{
    return geteuid() == 0 && prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 1;
}

bool private_tmp_hides(const char *path)
{
    for (int i = 0; i < PRIVATE_TMP_FOLDERS; i++)
        if (strncmp(path, targets[i], strlen(targets[i])) == 0)
            return true;
    return false;
}

/* Both sources are opened first, since the first mount may hide the second source. Mounts made outside, as by an
 * automounter, still reach the job. */
bool private_tmp_enter(const char *const sources[PRIVATE_TMP_FOLDERS])
{
    int folders[PRIVATE_TMP_FOLDERS];
    bool entered = unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
    if (!entered)
        return false;
    for (int i = 0; i < PRIVATE_TMP_FOLDERS; i++)
        folders[i] = open(sources[i], O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    for (int i = 0; i < PRIVATE_TMP_FOLDERS; i++) {
        char source[sizeof "/proc/self/fd/-2147483648"];
        (void)snprintf(source, sizeof source, "/proc/self/fd/%d", folders[i]);
        entered = entered && mount(source, targets[i], NULL, MS_BIND, NULL) == 0;
        if (folders[i] >= 0)
            close(folders[i]);
    }
    return entered;
}
