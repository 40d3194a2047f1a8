/* The policy in memory, for the length of one request. An edit changes it here, and each record remembers what it was,
 * so that the plan, the checks of permission, the audit trail and the SQL all follow from the same differences. */
#pragma once

#include "common/base/each.h"
#include "common/base/pb.h"
#include "common/policy/naming.h"
#include "common/policy/privacy.h"
#include "dbd/catalog/attribute.h"
#include "proto/cluster.pb-c.h"

#define ROOT "root"     /* the account at the top of each tree, and the user who is always in it */
#define NORMAL "normal" /* the QOS that a new cluster starts with */
#define IS_DEFAULT "t"

struct record {
    enum kind kind;
    const char *values[STORED_ATTRIBUTES];
    int64_t id;                /* 0 until it is stored */
    const char *const *before; /* its stored values, once it has been touched; NULL if it is new */
    bool is_touched;
    bool is_deleted;
    bool is_consequence; /* it changed only because others did, and so needs no permission of its own */
    bool resets_usage;
    unsigned line;           /* the last line of a loaded file that names it */
    struct assoc_node *node; /* of an association, in the last tree that was built */
};

enum change {
    CHANGE_NONE,
    CHANGE_ADDED,
    CHANGE_MODIFIED,
    CHANGE_DELETED,
};

typedef struct policy_catalog {
    arena *pool;
    Position version;
    GPtrArray *records[KIND_COUNT]; /* deleted ones too: see EACH_RECORD */
    GPtrArray *touched;
    const struct privileges *editor; /* in an edit: to whom errors may suggest names */
    struct naming names;             /* by which a command knows people; the records have persons */
    const char *now;                 /* the time of an edit, as a value */
    bool keeps_user_case;            /* other names are always put in lower case */
    bool cascading;                  /* changes are now consequences */
    unsigned line;                   /* of the file that is being loaded */
    GHashTable *by_key;
    GHashTable *by_user;
    GHashTable *coordinators; /* by account */
} policy_catalog;

/* Empty. Its records and their values are in pool. */
policy_catalog *catalog_new(arena *pool);
void catalog_free(policy_catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(policy_catalog, catalog_free)

/* A record on the stack, to find or to add: KEY(USER, [ATTR_USER] = name). */
#define KEY(kind, ...) (&(struct record){KIND_##kind, {__VA_ARGS__}})

/* EACH_RECORD (record, array): those that are not deleted. The loop may delete them. */
#define EACH_RECORD(name, array) \
    EACH_ITEM (struct record, name, array) \
        if (!(name)->is_deleted)

/* NULL if there is none. */
struct record *catalog_find(const policy_catalog *catalog, const struct record *key);
struct record *catalog_named(const policy_catalog *catalog, enum kind kind, const char *name);

/* An account's own association on a cluster, or NULL. */
struct record *catalog_account_on(const policy_catalog *catalog, const char *cluster, const char *account);

/* Likewise, but with an error that says it doesn't exist. */
struct record *catalog_require(const policy_catalog *catalog, enum kind kind, const char *name, GError **err);
struct record *catalog_require_on(const policy_catalog *catalog, const char *cluster, const char *account,
                                  GError **err);

/* Whether an account is on any cluster. */
bool catalog_is_on_any_cluster(const policy_catalog *catalog, const char *account);

/* The associations, wckeys and coordinators of a user, for EACH_RECORD. */
const GPtrArray *catalog_of_user(const policy_catalog *catalog, const char *user);

/* Likewise, the coordinators of an account itself. */
const GPtrArray *catalog_coordinators(const policy_catalog *catalog, const char *account);

/* The association or wckey that is a user's default on a cluster, or NULL. */
struct record *catalog_default(const policy_catalog *catalog, enum kind kind, const char *user, const char *cluster);

/* Both copy the model, whose key must be free. The first is for a record that is already stored. */
struct record *catalog_insert(policy_catalog *catalog, const struct record *model);
struct record *catalog_add(policy_catalog *catalog, const struct record *model);

/* A value that is part of the key must leave that unique. */
void catalog_set(policy_catalog *catalog, struct record *record, enum attribute attribute, const char *value);
void catalog_delete(policy_catalog *catalog, struct record *record);
void catalog_reset_usage(policy_catalog *catalog, struct record *record);

enum change record_change(const struct record *record);

/* What the database holds of it, and whether that differs. */
const char *record_stored(const struct record *record, enum attribute attribute);
bool record_differs(const struct record *record, enum attribute attribute);

/* "phys", or "C = alpha A = phys U = ann", in pool. */
const char *record_subject(arena *pool, const struct record *record);

/* Orders pointers to records of one kind by their keys. */
int record_compare(const void *left, const void *right);
