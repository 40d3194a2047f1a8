/* A sacctmgr command, parsed: its entity, conditions, settings and flags. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/catalog/value.h"
#include "dbd/server/request.h"

/* What a command is about: "account" in "sacctmgr show account". */
struct entity {
    const char *names;
    enum kind kind;
    enum attribute name;    /* what a bare word, or Name=, gives */
    unsigned kinds;         /* whose attributes it takes */
    const char *format;     /* of a listing */
    const char *with_assoc; /* what WithAssoc adds to that */
};

enum command_flag {
    FLAG_TREE = 1 << 0,
    FLAG_WITH_ASSOCIATIONS = 1 << 1,
    FLAG_WITH_COORDINATORS = 1 << 2,
    FLAG_WITH_DELETED = 1 << 3,
    FLAG_WITH_FEDERATION = 1 << 4,
    FLAG_WITH_SUBACCOUNTS = 1 << 5,
    FLAG_WITH_RAW_QOS = 1 << 6,
    FLAG_WITHOUT_LIMITS = 1 << 7,
    FLAG_WITHOUT_PARENT = 1 << 8,
    FLAG_WITHOUT_PARENT_LIMITS = 1 << 9,
    FLAG_ONLY_DEFAULTS = 1 << 10,
    FLAG_ALL_CLUSTERS = 1 << 11,
    FLAG_ALL_TIME = 1 << 12,
};

/* The values that an attribute may have. "" stands for none. */
struct condition {
    const char **values; /* as they were given */
    size_t n_values;
    GHashTable *set; /* in lower case */
};

typedef struct admin_command {
    arena *pool;
    const struct request *request;
    const struct entity *entity;
    struct condition where[ATTRIBUTES];
    size_t wanted; /* the values that those were given, repeats included */
    struct clause *settings;
    size_t n_settings;
    unsigned flags;
    const char *format;
    const char *local_cluster;
} admin_command;

/* The caller owns the result, which borrows the message. In an addition, the conditions are the names to add. */
admin_command *command_of_query(const struct request *request, const AdminQuery *query, GError **err);
admin_command *command_of_edit(const struct request *request, const AdminEdit *edit, GError **err);
void command_free(admin_command *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(admin_command, command_free)

/* Prints a line "TABLE\tTERM\tTEXT" for each entity and for each switch of a listing, for the manual. */
void command_print_tables(arena *pool);

/* The row that a word names in such a command, or NULL. */
const struct attribute_row *command_attribute(const struct entity *entity, const char *word);

/* Whether it has a condition on an attribute that some kinds have, or that they lack. */
bool command_has_condition(const admin_command *command, unsigned among, bool inside);

/* A value meets a condition if it is one of those wanted, or is a list that holds one, in any letter case. */
bool condition_accepts(const struct condition *condition, const char *value);
bool command_accepts(const admin_command *command, const char *const *cells);

/* The last setting of an attribute, or NULL. */
const struct clause *command_setting(const admin_command *command, enum attribute attribute);
