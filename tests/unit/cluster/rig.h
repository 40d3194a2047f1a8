/* A real controller core in one process, with a store in memory, a clock that tests set, and nodes that do as told. */
#pragma once

#include "cluster/job/table.h"
#include "common/conf/conf.h"
#include "proto/node.pb-c.h"
#include "tests/unit/unit.h"

#define RIG_EPOCH_SECONDS 1800000000

struct rig {
    struct conf *conf;
    struct core *core;
    int64_t now_ms;
    int64_t clock_step_ms; /* the next restart corrects the clock by this much */
    arena *pool;           /* holds replies, and whatever a test likes, until rig_free */

    GTree *records;     /* the store */
    GPtrArray *outbox;  /* every Change committed so far */
    GPtrArray *running; /* the Launch of each part that the nodes hold */
    unsigned launches;
    GQueue inbox;             /* what the nodes have yet to say */
    GPtrArray *sent;          /* struct effect: messages for other controllers and for dbd, for the test to take */
    GPtrArray *replies;       /* Envelope */
    GPtrArray *script_calls;  /* ScriptCall: for the test to take, once it has set core->runs_chores */
    GPtrArray *buffer_orders; /* BufferOrder: for the test to take */
    uint64_t spool;
    uint64_t last_request;
    bool nodes_silent;
    bool keeps_beacons;  /* in sent */
    bool effects_lost;   /* batches are committed, and nothing is sent */
    GPtrArray *launched; /* the test's own, if it wants every Launch that the nodes act on */
};

/* If a test sets it, every byte of every rig's batches is added to it, in order. */
extern GChecksum *rig_digest;

/* conf is a slurm.conf. Its nodes have said hello. */
struct rig *rig_new(const char *conf);
void rig_free(struct rig *rig);
typedef struct rig test_rig;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_rig, rig_free)

/* A new core from the store, as after kill -9, with another slurm.conf unless that is NULL. */
void rig_restart(struct rig *rig, const char *conf);

/* Hands the core a message, unflushed. The envelope and its body are copied. */
void rig_deliver(struct rig *rig, struct address from, const Envelope *envelope);

/* Flushes, commits and sends, until the core and the nodes have nothing more to say to each other. */
void rig_settle(struct rig *rig);

/* Both of those, for a message from a daemon. */
void rig_tell(struct rig *rig, struct address from, Verb verb, const void *body);

/* Moves the clock on, stopping at least every ten seconds for the nodes to say hello. */
void rig_wait(struct rig *rig, int64_t seconds);

/* A command's request from a user; "root" is an administrator. A mutation gets a fresh key. */
Envelope *rig_request(struct rig *rig, const char *user, Verb verb, const void *body);

/* The last reply to that request, of its verb's type (an Envelope if it has none). NULL, with err set, if it failed
 * or has had no answer. */
void *rig_reply(struct rig *rig, const Envelope *request, GError **err);

/* Makes a request, delivers it, settles and gives its reply. */
void *rig_ask(struct rig *rig, const char *user, Verb verb, const void *body, GError **err);

/* Sets fields of any message, by their names: "max_jobs=2 group_tres=cpu=8 flags=NoDecay,OverPartQOS". */
void rig_set_fields(void *message, const char *fields, arena *pool);

/* A JobSpec in the rig's pool, from its fields' names: "tasks=4 partition=debug hold=1". */
JobSpec *rig_spec(struct rig *rig, const char *fields);

/* A batch job of such specs, with " : " between its components. */
Submission *rig_submission(struct rig *rig, const char *fields);

/* Its id, or 0 with err set; with err NULL, a refusal fails the test. */
uint32_t rig_submit(struct rig *rig, const char *user, const char *fields, GError **err);

/* A filter for "12", "12_[3-4]" or "12+1". */
JobFilter *rig_filter(struct rig *rig, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As root, and they must succeed. */
void rig_cancel(struct rig *rig, uint32_t id);
void rig_control(struct rig *rig, uint32_t id, JobControl__Action action);

/* The script of the job with this id exits now. */
void rig_exit(struct rig *rig, uint32_t id, uint32_t exit_code);

/* The component with this id as a listing gives it, or NULL. */
const JobView *rig_view(struct rig *rig, uint32_t id);

/* "RUNNING a[1-2]", "PENDING Resources", "COMPLETED", or "gone". */
const char *rig_status(struct rig *rig, uint32_t id);
