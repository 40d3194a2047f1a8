/* What fedd knows of each controller and of dbd, from what they publish. It reads no clock and sends nothing. */
#pragma once

#include "common/base/pb.h"
#include "common/bus/address.h"
#include "proto/cluster.pb-c.h"

struct moment {
    uint64_t steady; /* milliseconds, on a clock that never jumps */
    int64_t wall;    /* seconds since the epoch */
};

/* A controller, or dbd. It lives as long as the directory. */
struct target {
    struct address address;
    uint64_t epoch;
    uint64_t silent_from; /* steady: when it went, or will have gone, too long without a word */
    uint64_t heard_at;    /* steady */
    int64_t last_heard;   /* wall; 0 if never */
    int64_t clock_ms;     /* its own time, in its last beacon; 0 if it states none */
    bool is_configured;   /* named in this site's own files, so never dropped from the listing */
    GBytes *beacon;
    const char *release;  /* interned, like the next; NULL if it has not been heard */
    const char *mismatch; /* its last message was of another protocol; or NULL */

    /* Of another site's fedd. */
    uint64_t echo_due_at; /* steady */
    char *our_refusal;    /* why this site refuses that one's messages; or NULL */
    char *their_refusal;  /* and the other way round, in its last echo */
};

typedef struct directory directory;

directory *directory_new(const char *site, struct moment now);
void directory_free(directory *known);

/* Lists a cluster before anything has been heard of it. */
void directory_expect(directory *known, const char *site, const char *cluster);

/* Likewise another site's fedd, which is only ever listed. */
void directory_expect_site(directory *known, const char *site);

/* Undoes both, for every other site. What has been heard is kept, for those that are then expected again. */
void directory_forget_sites(directory *known);

void directory_hear_site(directory *known, const char *site, struct moment now);

void directory_hear_echo(directory *known, const char *site, const PeerEcho *echo, struct moment now);

/* With no reason, this site is refusing none of that one's messages. */
void directory_note_refusal(directory *known, const char *site, const char *reason);

/* NULL if nothing is known of the cluster. */
struct target *directory_find(const directory *known, enum role role, const char *cluster);

/* Each returns whether requests to the sender may have been lost: it is new, has restarted or had been silent. */
bool directory_hear_cluster(directory *known, struct address from, const ClusterBeacon *beacon, struct moment now);
bool directory_hear_dbd(directory *known, struct address from, const DbdBeacon *beacon, struct moment now);
bool target_hear(struct target *target, struct moment now);

/* For every message. A daemon of another protocol counts as absent until it is heard in this one. */
void directory_note_release(directory *known, struct address from, const Envelope *envelope, struct moment now);

void target_mark_absent(struct target *target, struct moment now);

/* Whether dbd has listed the clusters, and each has been heard. */
bool directory_is_complete(const directory *known);

/* Sorted by name, in pool. */
Directory *directory_list(const directory *known, arena *pool, struct moment now);

/* The target's own, or sooner if its site is heard but has failed to answer this one for lag_ms, which a slow link may
 * need. It is 0 with no target. */
uint64_t directory_silent_from(const directory *known, const struct target *target, uint64_t lag_ms, struct moment now);

/* ERR__UNREACHABLE, saying who is silent and since when. target is NULL for a cluster that is not known. */
void directory_explain_silence(const directory *known, const struct target *target, const char *cluster,
                               struct moment now, GError **err);
