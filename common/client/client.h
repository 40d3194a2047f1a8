/* A program's connection to fedd. Calls block. They retry, through restarts of fedd or of the daemon behind
 * it, for up to MessageTimeout; a mutation keeps its idempotency key, so it acts once. One that may have arrived is
 * repeated until its outcome is known, so a mutation that fails has had no effect. */
#pragma once

#include "common/base/pb.h"
#include "proto/cluster.pb-c.h"
#include "proto/verb.pb-c.h"

typedef struct client client;
struct conf;

/* Reads slurm.conf, from its usual place if conf_path is NULL. It connects at the first call. One thread at a time
 * may use it. */
client *client_open(const char *conf_path, GError **err);

/* Likewise, with the text of a slurm.conf in place of the file. */
client *client_open_text(const char *conf_text, GError **err);
void client_close(client *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(client, client_close)

/* Replaces MessageTimeout. With 0, a call is tried once, and waits only a few seconds for its answer. */
void client_set_timeout(client *link, unsigned seconds);

/* For a caller that asks several clusters and can do without some. While this is set, a query to a cluster that does
 * not answer fails early, and all such queries share one timeout. */
void client_skip_silent_clusters(client *link, bool skips);

/* The global settings alone: no nodes or partitions. */
const struct conf *client_conf(const client *link);
const char *client_local_cluster(const client *link);

struct call {
    Verb verb;
    const char *cluster;   /* NULL: the local one */
    const void *request;   /* the verb's protobuf message, if it has one */
    bool may_stay_unknown; /* a mutation fails after MessageTimeout even if it may have arrived */
};

/* The reply, in pool, of the verb's type (an Envelope if the verb has none); NULL on failure. A request
 * about a job that has moved to another cluster follows it there. */
void *client_call(client *link, arena *pool, struct call call, GError **err);

/* Whether a call failed only because a daemon could not be reached in time, so that it may work later. */
bool client_is_outage(const GError *err);

/* Repeats a call, through any outage and with no deadline, until its reply passes is_final. If that is NULL, any reply
 * does. */
typedef bool reply_test(const void *reply);
void *client_call_until(client *link, arena *pool, struct call call, reply_test *is_final, GError **err);

/* A notice is a warning that comes with a reply, such as that it lacks one cluster's jobs. The handler gets each
 * distinct text once. With no handler, which is how a client starts, they are dropped. */
typedef void (*notice_handler)(void *context, const char *text);
void client_on_notice(client *link, notice_handler handler, void *context);

/* Whether any reply so far has carried a notice. */
bool client_had_notices(const client *link);

/* Hands each page of a listing to visit, which returns false, with err set, to stop. The pages stay in
 * pool; if that is NULL, each is freed after its visit. */
typedef bool (*page_visitor)(void *context, const void *page, GError **err);
bool client_list(client *link, arena *pool, struct call call, page_visitor visit, void *context, GError **err);

/* One page: the first if *cursor is empty. That becomes the next page's, in pool, or empty after the last. */
void *client_page(client *link, arena *pool, struct call call, ProtobufCBinaryData *cursor, GError **err);

/* The list of all clusters, with their sites and federations. Fetched once, and owned by link. */
const Directory *client_directory(client *link, GError **err);

/* For a link that lives long: frees the directory, and the names that came from it. */
void client_forget_directory(client *link);

/* A cluster's number in its federation, or 0 if it has none or that cannot be found out. */
uint32_t client_member_number(client *link, const char *cluster);

/* What the directory says of a cluster, once client_clusters or client_federation has given several. */
const ClusterEntry *client_entry(const client *link, const char *cluster);
bool client_is_at_this_site(const client *link, const char *cluster);

/* Whether a request that any user may make failed because the cluster's site does not admit the caller. */
bool client_is_refused_by_site(client *link, const char *cluster, const GError *err);

/* False for a cluster of which there is only history, which "all" leaves out. */
bool client_has_controller(const ClusterEntry *cluster);

/* The clusters that a -M option names ("a,b" or "all"), checked against the directory; for NULL, the local
 * one, without asking fedd. The caller frees the array, whose strings link owns. */
GPtrArray *client_clusters(client *link, const char *names, GError **err);

/* Likewise, for a caller that can talk to only one. */
const char *client_cluster(client *link, const char *name, GError **err);

/* As client_clusters gives them, the members of the local cluster's federation, or that cluster alone. */
GPtrArray *client_federation(client *link, GError **err);

/* The cluster where a job id originates: the local one unless the id says otherwise. */
const char *client_origin(client *link, uint32_t job_id, GError **err);
