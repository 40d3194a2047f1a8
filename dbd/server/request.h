/* A command's request, as its handler sees it. */
#pragma once

#include "common/bus/address.h"
#include "common/policy/naming.h"
#include "common/policy/privacy.h"
#include "dbd/db/db.h"
#include "proto/envelope.pb-c.h"
#include "proto/policy.pb-c.h"

struct request {
    arena *pool; /* holds the request and its reply */
    db *conn;    /* in a transaction, which commits if the handler returns true */
    const struct dbd_conf *conf;
    struct naming names; /* by which the caller knows people, for as long as the handler runs */
    const Caller *caller;
    const PolicyUser *policy_user;
    const struct privileges *person; /* the same, for common/policy/privacy.h */
    struct access *access;           /* and what they are to each cluster: see access.h */
    const void *body;                /* of the verb's type, with persons for the caller's names */
    ProtobufCBinaryData cursor;      /* empty on the first page */
    int64_t now;

    /* The handler sets these. */
    const void *reply;               /* a protobuf message, if the verb has one */
    ProtobufCBinaryData next_cursor; /* if there are more pages */

    /* The server's own. */
    struct address sender;
    const char *name; /* the same in each repeat of the request */
    Envelope *answer;
    GPtrArray *caught_up; /* the names of those clusters; NULL unless this page waited for them */
    bool lacks_history;   /* the answer draws on one that is not among them */
};

/* Adds a line for the command's standard error. */
void request_notice(struct request *request, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Says that the answer draws on a cluster's history up to a time. If dbd lacks some of that, and could not get it,
 * a notice says since when. Only for handlers that catch up. */
bool request_needs_history(struct request *request, const char *cluster, int64_t until, GError **err);
