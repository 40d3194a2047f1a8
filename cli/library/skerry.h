/* libskerry: submit, query, wait for and cancel Skerry's jobs. Build with `pkg-config --cflags --libs skerry`.
 *
 * Calls block, and keep trying through restarts of the daemons for MessageTimeout; a request that is repeated acts
 * once. skerry_submit and skerry_cancel wait for longer if the request may have arrived, until they know what became of
 * it. A connection serves one thread at a time, and must not be used on both sides of a fork.
 *
 * A job is named in text, as the commands name it: "12", "12_3" for a task of an array, or "12+1" for a component of a
 * heterogeneous job. ";CLUSTER" may follow. Without it, the id says where the job was submitted. */
#ifndef SKERRY_H
#define SKERRY_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum skerry_status {
    SKERRY_OK = 0,
    SKERRY_BAD_INPUT = 1,   /* a malformed option, name, script or configuration */
    SKERRY_REFUSED = 2,     /* well formed, but the cluster will not do it: no such partition, say, or past a limit */
    SKERRY_DENIED = 3,      /* not for this user */
    SKERRY_NO_SUCH_JOB = 4, /* or none that this user may see */
    SKERRY_UNAVAILABLE = 5, /* nothing was done, and it is worth trying later */
    SKERRY_FAILED = 6,      /* anything else, such as a file that cannot be read */
};

typedef struct skerry skerry;

/* conf is the path of a slurm.conf; NULL means $SLURM_CONF, or else /etc/slurm/slurm.conf. Sets *link even on failure,
 * when it is good only for skerry_error and skerry_close. */
enum skerry_status skerry_connect(const char *conf, skerry **link);
void skerry_close(skerry *link);

/* Why the last call on link failed, or "". Valid until the next call on it. */
const char *skerry_error(const skerry *link);

#define SKERRY_NAME_SIZE 128

/* Takes sbatch's arguments, ended by NULL: options, and then a script's path and arguments unless there is --wrap.
 * #SBATCH lines, SBATCH_* variables, the environment and the working directory count as they do for sbatch. --wait,
 * --test-only and --verbose are refused. Writes the job's name, "ID;CLUSTER". */
enum skerry_status skerry_submit(skerry *link, const char *const *arguments, char job[SKERRY_NAME_SIZE]);

/* Later releases may add members at the end. No string is NULL. */
struct skerry_job {
    struct skerry_job *next;
    const char *id;      /* "12", "12_3", "12+1", or "12_[4-9]" for the tasks that have not started */
    const char *cluster; /* where it waits or runs */
    const char *name;
    const char *user;
    const char *account;
    const char *partition;
    const char *state;  /* "PENDING", "RUNNING", "COMPLETED", "FAILED", "CANCELLED"... */
    const char *reason; /* as squeue gives it */
    const char *nodes;  /* "n[1-4]", or "" before it starts */
    bool has_ended;
    int exit_code;
    int exit_signal;
    int64_t submit_time; /* seconds since the epoch, like the next two, which are 0 until they have happened */
    int64_t start_time;
    int64_t end_time;
};

/* Lists a job's tasks or components: from the queue or, once all have left it, from accounting. With a job of NULL,
 * lists the caller's own that are in the local cluster's queue. *jobs is NULL if there are none, and on failure. */
enum skerry_status skerry_query(skerry *link, const char *job, struct skerry_job **jobs);

/* Returns once the whole of a job has ended, through any outage and without polling. *outcome is the list of its
 * components or, for an array, the task that fared worst. */
enum skerry_status skerry_wait(skerry *link, const char *job, struct skerry_job **outcome);

/* Takes the first of a list, or NULL. */
void skerry_jobs_free(struct skerry_job *jobs);

/* Succeeds, too, if the job has ended and is still in the queue. */
enum skerry_status skerry_cancel(skerry *link, const char *job);

#ifdef __cplusplus
}
#endif

#endif
