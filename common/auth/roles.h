/* The one table of who may use which verb. A verb without a row is refused everywhere. */
#pragma once

#include "common/base/envelope.h"

struct privileges;

/* The kinds of daemon. */
enum role {
    ROLE_FEDD,
    ROLE_CTLD,
    ROLE_NODED,
    ROLE_DBD,
    ROLE_EVERYONE, /* as a recipient: a broadcast */
};

/* "fedd", "ctld", "noded", "dbd" or "everyone". */
const char *role_name(enum role role);

/* What a person is, as a set of bits. */
enum privilege {
    PRIVILEGE_USER = 1 << 0, /* everyone holds this */
    PRIVILEGE_REVIEWER = 1 << 1,
    PRIVILEGE_COORDINATOR = 1 << 2, /* of some account: the verb's handler checks which */
    PRIVILEGE_OPERATOR = 1 << 3,
    PRIVILEGE_ADMINISTRATOR = 1 << 4,
    PRIVILEGE_ROOT = 1 << 10, /* no standing gives this: fedd goes by the uid in the credential */
};

enum verb_flag {
    VERB_MUTATION = 1 << 0, /* carries an idempotency key, and is retried through an outage */
    VERB_HELD = 1 << 1,     /* answered when something happens, so it has no deadline */
    VERB_PAGED = 1 << 2,
    VERB_STATEMENT = 1 << 3, /* it asks for nothing, so like a reply it may have unknown fields, which are dropped */
    VERB_HANDLER_CHECKS = 1 << 4, /* its handler checks the body for unknown fields, to refuse it in its own way */
    VERB_SPONSORED = 1 << 7,      /* a controller sends it for a person, who is mapped like a fedd's caller */
    VERB_ABOUT_GUEST = 1 << 8,    /* dbd sends it about a login of any site, which is mapped as if it had asked */
    VERB_NAMES_HOST = 1 << 13,    /* fedd finds out which host its caller is on */
};

struct verb_rule {
    enum role server; /* ROLE_EVERYONE for a broadcast */
    unsigned senders; /* a bit for each role that may send it; fedd sends on behalf of people */
    unsigned people;  /* any one of these privileges will do; none means that only daemons use the verb */
    const ProtobufCMessageDescriptor *body;
    const ProtobufCMessageDescriptor *reply;
    unsigned flags;
};

/* NULL if the verb has no row. */
const struct verb_rule *verb_rule(Verb verb);

/* "JOB_SUBMIT", or "UNKNOWN". */
const char *verb_name(Verb verb);

/* Whether a daemon of one role may send this request, or this reply, to one of another. */
bool verb_may_pass(const Envelope *envelope, enum role from, enum role to);

/* Unpacks the body of a request whose verb has a row, into pool; NULL if it has none. Fails if it is malformed, or has
 * something that this release does not know and that the row does not allow. */
bool verb_unpack_body(const Envelope *request, arena *pool, const void **body, GError **err);

/* Whether a person may make this request; ERR__DENIED if not. */
bool verb_permits(const Envelope *request, const struct privileges *person, GError **err);
