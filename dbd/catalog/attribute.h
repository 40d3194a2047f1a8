/* The kinds of record that make up the policy, and their attributes. A row of these tables serves the command line,
 * dump files, listings, the audit trail, the database and the Policy message. */
#pragma once

#include <stdbool.h>

#include "common/base/arena.h"

/* In the order in which they depend on each other. */
enum kind {
    KIND_TRES,
    KIND_QOS,
    KIND_FEDERATION,
    KIND_CLUSTER,
    KIND_ACCOUNT,
    KIND_USER,
    KIND_ASSOCIATION,
    KIND_COORDINATOR,
    KIND_WCKEY,
    KIND_ALLOCATION,
    KIND_CREDIT,
    KIND_COUNT,

    /* These are listed, but are not records. */
    KIND_TRANSACTION = KIND_COUNT,
    KIND_EVENT,
    KIND_PROBLEM,
};

/* Sets of kinds. */
#define OF(kind) (1U << KIND_##kind)
#define ALL_KINDS (~0U)

/* Dumps are written in this order, and an abbreviation means the first attribute that it fits. */
enum attribute {
    ATTR_NONE,

    /* Stored in records. */
    ATTR_NAME,
    ATTR_CLUSTER,
    ATTR_ACCOUNT,
    ATTR_USER,
    ATTR_PARTITION,
    ATTR_WCKEY,
    ATTR_FEDERATION,
    ATTR_PARENT,
    ATTR_DESCRIPTION,
    ATTR_ORGANIZATION,
    ATTR_ADMIN_LEVEL,
    ATTR_CLASSIFICATION,
    ATTR_NUMBER,
    ATTR_FEDERATION_STATE,
    ATTR_FEATURES,
    ATTR_IS_DEFAULT,
    ATTR_DEFAULT_QOS,
    ATTR_SHARES,
    ATTR_GROUP_TRES_MINUTES,
    ATTR_GROUP_TRES_RUN_MINUTES,
    ATTR_GROUP_TRES,
    ATTR_GROUP_JOBS,
    ATTR_GROUP_JOBS_ACCRUE,
    ATTR_GROUP_SUBMIT_JOBS,
    ATTR_GROUP_WALL,
    ATTR_MAX_TRES_MINUTES,
    ATTR_MAX_TRES,
    ATTR_MAX_TRES_PER_NODE,
    ATTR_MAX_JOBS,
    ATTR_MAX_JOBS_ACCRUE,
    ATTR_MAX_SUBMIT_JOBS,
    ATTR_MAX_WALL,
    ATTR_MIN_PRIORITY_THRESHOLD,
    ATTR_PRIORITY,
    ATTR_QOS,
    ATTR_FLAGS,
    ATTR_USAGE_FACTOR,
    ATTR_USAGE_THRESHOLD,
    ATTR_LIMIT_FACTOR,
    ATTR_PREEMPT,
    ATTR_PREEMPT_MODE,
    ATTR_PREEMPT_EXEMPT_TIME,
    ATTR_GRACE_TIME,
    ATTR_MIN_TRES,
    ATTR_MAX_TRES_PER_USER,
    ATTR_MAX_TRES_PER_ACCOUNT,
    ATTR_MAX_JOBS_PER_ACCOUNT,
    ATTR_MAX_JOBS_ACCRUE_PER_ACCOUNT,
    ATTR_MAX_SUBMIT_JOBS_PER_ACCOUNT,
    ATTR_ALLOCATION,
    ATTR_HOURS,
    ATTR_POOL,
    ATTR_OPENS,
    ATTR_CLOSES,
    ATTR_ALLOCATION_CLUSTERS,
    ATTR_ALLOCATION_QOS,
    ATTR_EXHAUSTED,
    ATTR_CREATED,
    ATTR_ENTRY,
    ATTR_CREDIT_KIND,
    ATTR_COUNTERPART,
    ATTR_REFUNDED,
    ATTR_CREDITOR,
    ATTR_CREDIT_REASON,
    ATTR_SITE_LEVELS,
    STORED_ATTRIBUTES,

    /* Set by changing other records. */
    ATTR_DEFAULT_ACCOUNT = STORED_ATTRIBUTES,
    ATTR_DEFAULT_WCKEY,
    ATTR_COORDINATORS,
    ATTR_NEW_NAME,
    ATTR_RAW_USAGE,
    SETTABLE_ATTRIBUTES,

    /* Only shown. */
    ATTR_ID = SETTABLE_ATTRIBUTES,
    ATTR_PARENT_ID,
    ATTR_LEFT,
    ATTR_RIGHT,
    ATTR_TYPE,
    ATTR_CONTROL_HOST,
    ATTR_CONTROL_PORT,
    ATTR_RPC,
    ATTR_NODE_COUNT,
    ATTR_TRES,
    ATTR_SITE,
    ATTR_TIME,
    ATTR_ACTION,
    ATTR_ACTOR,
    ATTR_WHERE,
    ATTR_INFO,
    ATTR_OLD_VALUES,
    ATTR_NEW_VALUES,
    ATTR_NODE,
    ATTR_START,
    ATTR_END,
    ATTR_DURATION,
    ATTR_EVENT,
    ATTR_STATE,
    ATTR_REASON,
    ATTR_PROBLEM,
    ATTR_CREDITED,
    ATTR_USED,
    ATTR_RESERVED,
    ATTR_BALANCE,
    ATTR_SLICES,
    ATTR_LOGINS,
    ATTRIBUTES,
};

/* How a value is written. See value.h. */
enum value_type {
    VALUE_TEXT,
    VALUE_NAME,
    VALUE_LABEL, /* a name that keeps its letter case */
    VALUE_NAMES,
    VALUE_LABELS,
    VALUE_QOS_LIST,
    VALUE_CHOICE,
    VALUE_CHOICES,
    VALUE_SITE_LEVELS, /* "south:Operator,west:Reviewer" */
    VALUE_COUNT,
    VALUE_SHARES,
    VALUE_MINUTES,
    VALUE_SECONDS,
    VALUE_DURATION, /* seconds as well, but written as a time limit is */
    VALUE_DECIMAL,
    VALUE_TRES,
    VALUE_TIME,
    VALUE_HOURS,
};

enum attribute_trait {
    INHERITED = 1 << 0, /* an association without it has its parent's */
    LIMIT = 1 << 1,     /* a coordinator cannot grant more of it than they hold */
    AUTOMATIC = 1 << 2, /* stored, but never set directly */
};

struct attribute_row {
    const char *name;
    const char *aliases; /* with "|" between them */
    const char *heading; /* NULL: the name */
    int width;
    unsigned kinds;
    enum value_type type;
    const char *column; /* in SQL, and the field in policy.proto if there is one */
    unsigned traits;
    const char *unset;   /* what is shown for no value */
    const char *choices; /* with commas between them */

    /* Only in a row that is another way to name an attribute, or one resource in it. */
    enum attribute stands_for;
    const char *resource;
};

/* The attributes by number, and after them the other ways to name them. */
extern const struct attribute_row attributes[];

/* The row that a word names among those of some kinds, or NULL. */
const struct attribute_row *attribute_find(const char *word, unsigned among);
enum attribute attribute_of(const struct attribute_row *row);

/* A comma list of the names that such a word may be, in pool. */
const char *attribute_names(unsigned among, arena *pool);

static inline bool attribute_is_stored_in(enum attribute attribute, enum kind kind)
{
    return attribute < STORED_ATTRIBUTES && (attributes[attribute].kinds & (1U << kind));
}

/* Whether its value, in a command about that kind of record, is a person or a list of them. */
bool attribute_names_people(enum attribute attribute, enum kind kind);

bool attribute_is_key_of(enum attribute attribute, enum kind kind);

/* EACH_STORED (attribute, kind) */
#define EACH_STORED(name, kind) \
    for (enum attribute name = ATTR_NAME; (name) < STORED_ATTRIBUTES; (name)++) \
        if (attribute_is_stored_in(name, kind))

struct kind_row {
    const char *noun;   /* in errors */
    const char *title;  /* in reports */
    const char *plural; /* in the audit trail */
    const char *table;
    enum attribute name;   /* whose column is "name" */
    enum attribute key[5]; /* ended by ATTR_NONE */
};

extern const struct kind_row kinds[KIND_COUNT];
