/* pam_skerry: logging in to a node needs a job there, and the session joins that job. It is loaded into sshd, so it
 * uses nothing but libc and reads nothing but the tickets in the spool.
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
    MAX_TICKET_BYTES = 256 << 10
};

#define EACH_ENTRY(entry, ticket) for (const char *entry = (ticket); *(entry); (entry) += strlen(entry) + 1)

/* A ticket is good only while its shepherd lives: after a reboot it may still be there. */
static bool is_live(const char *spool, const char *name)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/steps/%s", spool, name);
    int fifo = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return fifo >= 0 && close(fifo) == 0;
}

/* Its entries, followed by an empty one, if it is the user's. The caller frees them. */
static char *read_ticket(const char *spool, const char *name, uid_t uid)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/jobs/%s", spool, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    char *ticket = calloc(MAX_TICKET_BYTES + 2, 1);
    bool is_theirs = ticket && read(file, ticket, MAX_TICKET_BYTES) > 0 && ticket[0] == TICKET_USER &&
                     strtoul(ticket + 1, NULL, 10) == uid;
    close(file);
    if (is_theirs && is_live(spool, name))
        return ticket;
    free(ticket);
    return NULL;
}

/* The ticket of the user's newest job, or NULL. Names start with the job's serial number. */
static char *find_ticket(const char *spool, uid_t uid)
{
    char path[PATH_MAX];
    struct dirent **names = NULL;
    char *ticket = NULL;
    (void)snprintf(path, sizeof path, "%s/jobs", spool);
    for (int i = scandir(path, &names, NULL, versionsort); i-- > 0; free(names[i]))
        if (!ticket)
            ticket = read_ticket(spool, names[i]->d_name, uid);
    free(names);
    return ticket;
}

static bool join_cgroup(const char *door)
{
    int file = open(door, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool joined = write(file, "0", 1) == 1;
    close(file);
    return joined;
}

static bool join_job(pam_handle_t *pam, const char *ticket)
{
    const char *sources[PRIVATE_TMP_FOLDERS];
    int source_count = 0;
    EACH_ENTRY (entry, ticket) {
        if (entry[0] == TICKET_CGROUP && !join_cgroup(entry + 1))
            return false;
        if (entry[0] == TICKET_VARIABLE && pam_putenv(pam, entry + 1) != PAM_SUCCESS)
            return false;
        if (entry[0] == TICKET_PRIVATE_TMP && source_count < PRIVATE_TMP_FOLDERS)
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
    char *ticket = find_ticket(spool, user->pw_uid);
    if (!ticket) {
        pam_error(pam, "Access denied by pam_skerry: you have no active jobs on this node");
        return PAM_PERM_DENIED;
    }
    bool joined = !and_join || join_job(pam, ticket);
    if (!joined)
        pam_syslog(pam, LOG_ERR, "could not add the session of %s to their job: %m", name);
    free(ticket);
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
