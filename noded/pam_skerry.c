/* pam_skerry: logging in to a node needs a job there, and the session joins that job. It is loaded into sshd, so it
 * uses nothing but libc and reads nothing but the ready files in the spool.
 *
 *   account required pam_skerry.so [spool=DIR]
 *   session required pam_skerry.so [spool=DIR]
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "noded/machine/private_tmp.h"
#include "noded/spool/ready_format.h"

#define SPOOL_OPTION "spool="
#define DEFAULT_SPOOL "/var/spool/skerry/noded"

enum {
    MAX_FILE_BYTES = 256 << 10
};

#define EACH_ENTRY(entry, entries) for (const char *entry = (entries); *(entry); (entry) += strlen(entry) + 1)

/* A ready file is good only while its shepherd lives: after a reboot it may still be there. */
static bool is_live(const char *spool, const char *name)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/steps/%s", spool, name);
    int fifo = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return fifo >= 0 && close(fifo) == 0;
}

/* Its entries, followed by an empty one, if it is the user's. The caller frees them. */
static char *read_ready_file(const char *spool, const char *name, uid_t uid)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/jobs/%s", spool, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char *entries = calloc(MAX_FILE_BYTES + 2, 1);
    bool is_theirs = entries && read(file, entries, MAX_FILE_BYTES) > 0 && entries[0] == READY_USER &&
                     strtoul(entries + 1, NULL, 10) == uid;
    close(file);
    if (is_theirs && is_live(spool, name))
        return entries;
    free(entries);
    return NULL;
}

/* The ready file of the user's newest job, or NULL. Names start with the job's serial number. */
static char *find_ready_file(const char *spool, uid_t uid)
{
    char path[PATH_MAX];
    struct dirent **names = NULL;
    char *entries = NULL;
    (void)snprintf(path, sizeof path, "%s/jobs", spool);
    for (int i = scandir(path, &names, NULL, versionsort); i-- > 0; free(names[i]))
        if (!entries)
            entries = read_ready_file(spool, names[i]->d_name, uid);
    free(names);
    return entries;
}

static bool join_cgroup(const char *procs_file)
{
    int file = open(procs_file, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool joined = write(file, "0", 1) == 1;
    close(file);
    return joined;
}

static bool join_job(pam_handle_t *pam, const char *entries)
{
    const char *sources[PRIVATE_TMP_FOLDERS];
    int source_count = 0;
    EACH_ENTRY (entry, entries) {
        if (entry[0] == READY_CGROUP && !join_cgroup(entry + 1))
            return false;
        if (entry[0] == READY_VARIABLE && pam_putenv(pam, entry + 1) != PAM_SUCCESS)
            return false;
        if (entry[0] == READY_PRIVATE_TMP && source_count < PRIVATE_TMP_FOLDERS)
            sources[source_count++] = entry + 1;
    }
    return source_count < PRIVATE_TMP_FOLDERS || private_tmp_enter(sources);
}

/* NULL if an option is not understood. */
static const char *spool_option(pam_handle_t *pam, int argc, const char **argv)
{
    const char *spool = DEFAULT_SPOOL;
    for (int i = 0; i < argc; i++) {
        if (strncmp(argv[i], SPOOL_OPTION, strlen(SPOOL_OPTION)) != 0) {
            pam_syslog(pam, LOG_ERR, "unknown option \"%s\"", argv[i]);
            return NULL;
        }
        spool = argv[i] + strlen(SPOOL_OPTION);
    }
    return spool;
}

/* Root is always let in, and joins nothing. */
static int admit(pam_handle_t *pam, int argc, const char **argv, bool and_join)
{
    const char *name = NULL;
    const struct passwd *user = pam_get_user(pam, &name, NULL) == PAM_SUCCESS ? pam_modutil_getpwnam(pam, name) : NULL;
    if (!user)
        return PAM_USER_UNKNOWN;
    if (user->pw_uid == 0)
        return PAM_SUCCESS;
    const char *spool = spool_option(pam, argc, argv);
    if (!spool)
        return PAM_SERVICE_ERR;
    char *entries = find_ready_file(spool, user->pw_uid);
    if (!entries) {
        pam_error(pam, "Access denied by pam_skerry: you have no active jobs on this node");
        return PAM_PERM_DENIED;
    }
    bool joined = !and_join || join_job(pam, entries);
    if (!joined)
        pam_syslog(pam, LOG_ERR, "could not add the session of %s to their job: %m", name);
    free(entries);
    return joined ? PAM_SUCCESS : PAM_SESSION_ERR;
}

int pam_sm_acct_mgmt(pam_handle_t *pamh, int flags __attribute__((unused)), int argc, const char **argv)
{
    return admit(pamh, argc, argv, false);
}

int pam_sm_open_session(pam_handle_t *pamh, int flags __attribute__((unused)), int argc, const char **argv)
{
    return admit(pamh, argc, argv, true);
}

int pam_sm_close_session(pam_handle_t *pamh __attribute__((unused)), int flags __attribute__((unused)),
                         int argc __attribute__((unused)), const char **argv __attribute__((unused)))
{
    return PAM_SUCCESS;
}
