/* Turns the catalog into Policy messages. An attribute goes to the field that is named like its column. */
#include "dbd/policy/policy.h"

#include <string.h>

#include "common/allocation/allocation.h"
#include "common/policy/people.h"
#include "common/text/list.h"
#include "dbd/catalog/store.h"
#include "dbd/catalog/tree.h"
#include "dbd/catalog/value.h"
#include "dbd/policy/clusters.h"
#include "dbd/policy/departures.h"
#include "dbd/policy/people_map.h"

static AllocationView *view_of(arena *pool, const struct record *record)
{
    const char *const *values = record->values;
    AllocationView *view = PB_NEW(pool, allocation_view);
    Allocation *allocation = view->allocation = PB_NEW(pool, allocation);

    view->granted = value_hours(values[ATTR_HOURS]);
    allocation->id = (uint64_t)record->id;
    allocation->name = values[ATTR_ALLOCATION];
    allocation->account = values[ATTR_ACCOUNT];
    allocation->total = allocation_amount(view->granted);
    allocation->created = (int64_t)value_number(values[ATTR_CREATED]);
    if (values[ATTR_OPENS])
        PB_SET(allocation, start_time, (int64_t)value_number(values[ATTR_OPENS]));
    if (values[ATTR_CLOSES])
        PB_SET(allocation, end_time, (int64_t)value_number(values[ATTR_CLOSES]));
    allocation->clusters = list_split_in(pool, values[ATTR_ALLOCATION_CLUSTERS], &allocation->n_clusters);
    allocation->qos = list_split_in(pool, values[ATTR_ALLOCATION_QOS], &allocation->n_qos);
    allocation->pool = values[ATTR_POOL];
    allocation->exhausted_qos = values[ATTR_EXHAUSTED];
    return view;
}

static void add_credit(arena *pool, AllocationView *view, const char *const *values)
{
    Credit *credit = PB_NEW(pool, credit);

    credit->time = (int64_t)value_number(values[ATTR_CREATED]);
    credit->hours = value_hours(values[ATTR_HOURS]);
    credit->kind = values[ATTR_CREDIT_KIND];
    credit->reason = values[ATTR_CREDIT_REASON];
    PB_ADD(pool, view, credits, credit);
    view->credited += credit->hours;
    view->allocation->total = allocation_amount(view->granted + view->credited);
}

static int compare_views(const void *left, const void *right)
{
    return allocation_compare(&(*(AllocationView *const *)left)->allocation,
                              &(*(AllocationView *const *)right)->allocation);
}

AllocationPage *policy_allocations(const policy_catalog *catalog)
{
    AllocationPage *page = PB_NEW(catalog->pool, allocation_page);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    EACH_RECORD (record, catalog->records[KIND_ALLOCATION]) {
        AllocationView *view = view_of(catalog->pool, record);

        g_hash_table_insert(by_name, (char *)view->allocation->name, view);
        PB_ADD(catalog->pool, page, allocations, view);
    }
    EACH_RECORD (record, catalog->records[KIND_CREDIT])
        add_credit(catalog->pool, g_hash_table_lookup(by_name, record->values[ATTR_ALLOCATION]), record->values);
    if (page->n_allocations > 1)
        qsort(page->allocations, page->n_allocations, sizeof(AllocationView *), compare_views);
    return page;
}

/* The choices of these attributes are in the order of the enumerations. */
static unsigned index_of_choice(enum attribute attribute, const char *value)
{
    g_autoptr(GPtrArray) choices = list_split(attributes[attribute].choices);
    unsigned index = 0;

    g_ptr_array_find_with_equal_func(choices, value, g_str_equal, &index);
    return index;
}

AdminLevel policy_admin_level(const char *value)
{
    return value ? ADMIN_LEVEL__REVIEWER + index_of_choice(ATTR_ADMIN_LEVEL, value) : ADMIN_LEVEL__NONE;
}

static void add_site_levels(arena *pool, PolicyUser *user, const char *value)
{
    g_autoptr(GPtrArray) items = list_split(value);

    EACH_ITEM (char, item, items) {
        SiteLevel *held = PB_NEW(pool, site_level);

        held->site = arena_strdup(pool, strsep(&item, ":"));
        held->level = policy_admin_level(item);
        PB_ADD(pool, user, site_levels, held);
    }
}

PolicyUser policy_site_levels(arena *pool, const char *value)
{
    PolicyUser user = POLICY_USER__INIT;

    if (value)
        add_site_levels(pool, &user, value);
    return user;
}

static void set_field(arena *pool, void *message, const ProtobufCFieldDescriptor *field, const char *value)
{
    void *member = G_STRUCT_MEMBER_P(message, field->offset);
    void *quantifier = G_STRUCT_MEMBER_P(message, field->quantifier_offset);

    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const struct tres_list resources = value_resources(pool, value);

        *(Tres ***)member = resources.items;
        *(size_t *)quantifier = resources.count;
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *(const char ***)member = list_split_in(pool, value, quantifier);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        *(const char **)member = value;
    } else {
        *(protobuf_c_boolean *)quantifier = true;
        if (field->type == PROTOBUF_C_TYPE_DOUBLE)
            *(double *)member = g_ascii_strtod(value, NULL);
        else
            *(uint32_t *)member = (uint32_t)value_number(value);
    }
}

/* Sets the fields of an Association or a Qos, and returns its limits, or NULL if it has none. */
static Limits *fill(arena *pool, ProtobufCMessage *message, const char *const *values)
{
    Limits *limits = NULL;

    for (enum attribute attribute = ATTR_DEFAULT_QOS; attribute < STORED_ATTRIBUTES; attribute++) {
        if (!values[attribute])
            continue;
        const char *name = attributes[attribute].column;
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);

        if (field) {
            set_field(pool, message, field, values[attribute]);
            continue;
        }
        if (!limits)
            limits = PB_NEW(pool, limits);
        set_field(pool, limits, protobuf_c_message_descriptor_get_field_by_name(&limits__descriptor, name),
                  values[attribute]);
    }
    return limits;
}

static Association *association_of(arena *pool, const struct assoc_node *node)
{
    Association *association = PB_NEW(pool, association);

    association->id = (uint32_t)node->record->id;
    if (node->parent)
        PB_SET(association, parent, (uint32_t)node->parent->record->id);
    association->account = node->effective[ATTR_ACCOUNT];
    association->user = node->effective[ATTR_USER];
    association->partition = node->effective[ATTR_PARTITION];
    if (node->effective[ATTR_IS_DEFAULT])
        PB_SET(association, is_default, true);
    association->limits = fill(pool, &association->base, node->effective);
    return association;
}

static Qos *qos_of(arena *pool, const struct record *record)
{
    Qos *qos = PB_NEW(pool, qos);

    qos->name = record->values[ATTR_NAME];
    qos->limits = fill(pool, &qos->base, record->values);
    return qos;
}

static PolicyUser *user_of(const policy_catalog *catalog, const struct record *user, const char *cluster)
{
    PolicyUser *person = PB_NEW(catalog->pool, policy_user);

    person->name = user->values[ATTR_USER];
    if (user->values[ATTR_ADMIN_LEVEL])
        PB_SET(person, admin_level, policy_admin_level(user->values[ATTR_ADMIN_LEVEL]));
    add_site_levels(catalog->pool, person, user->values[ATTR_SITE_LEVELS]);
    EACH_RECORD (record, catalog_of_user(catalog, person->name)) {
        if (record->kind == KIND_COORDINATOR)
            PB_ADD(catalog->pool, person, coordinates, record->values[ATTR_ACCOUNT]);
        if (record->kind != KIND_WCKEY || !g_str_equal(record->values[ATTR_CLUSTER], cluster))
            continue;
        PB_ADD(catalog->pool, person, wckeys, record->values[ATTR_WCKEY]);
        if (record->values[ATTR_IS_DEFAULT])
            person->default_wckey = record->values[ATTR_WCKEY];
    }
    return person;
}

static Member *member_of(arena *pool, const struct record *cluster)
{
    Member *member = PB_NEW(pool, member);

    member->cluster = cluster->values[ATTR_CLUSTER];
    member->number = (uint32_t)value_number(cluster->values[ATTR_NUMBER]);
    PB_SET(member, state, index_of_choice(ATTR_FEDERATION_STATE, cluster->values[ATTR_FEDERATION_STATE]));
    member->features = list_split_in(pool, cluster->values[ATTR_FEATURES], &member->n_features);
    return member;
}

static Policy *policy_of(const policy_catalog *catalog, const struct record *cluster)
{
    arena *pool = catalog->pool;
    Policy *policy = PB_NEW(pool, policy);
    const struct assoc_node *root = catalog_account_on(catalog, cluster->values[ATTR_CLUSTER], ROOT)->node;

    policy->version = arena_copy(pool, &catalog->version, sizeof catalog->version);
    policy->cluster = cluster->values[ATTR_CLUSTER];
    policy->federation = cluster->values[ATTR_FEDERATION];
    for (const struct assoc_node *node = root; node && (node == root || node->parent); node = node->next)
        PB_ADD(pool, policy, associations, association_of(pool, node));
    EACH_RECORD (qos, catalog->records[KIND_QOS])
        PB_ADD(pool, policy, qos, qos_of(pool, qos));
    EACH_RECORD (user, catalog->records[KIND_USER])
        PB_ADD(pool, policy, users, user_of(catalog, user, policy->cluster));
    EACH_RECORD (other, catalog->records[KIND_CLUSTER])
        if (policy->federation && g_strcmp0(other->values[ATTR_FEDERATION], policy->federation) == 0)
            PB_ADD(pool, policy, members, member_of(pool, other));

    const AllocationPage *terms = policy_allocations(catalog);
    for (size_t i = 0; i < terms->n_allocations; i++)
        if (allocation_applies_on(terms->allocations[i]->allocation, policy->cluster))
            PB_ADD(pool, policy, allocations, terms->allocations[i]->allocation);
    return policy;
}

Policy *policy_of_catalog(policy_catalog *catalog, const char *cluster, GError **err)
{
    const struct record *record = catalog_require(catalog, KIND_CLUSTER, cluster, err);

    if (!record)
        return NULL;
    tree_build(catalog);
    return policy_of(catalog, record);
}

Policy *policy_load(db *conn, arena *pool, const char *cluster, GError **err)
{
    g_autoptr(policy_catalog) catalog = store_load(conn, pool, ALL_KINDS, err);
    const Directory *known = catalog ? clusters_list(conn, pool, err) : NULL;
    Policy *policy = known ? policy_of_catalog(catalog, cluster, err) : NULL;

    if (policy)
        departures_apply(policy, known, pool);
    return policy;
}

Policy **policy_load_all(db *conn, arena *pool, GError **err)
{
    g_autoptr(policy_catalog) catalog = store_load(conn, pool, ALL_KINDS, err);
    PeopleMap *map;

    if (!catalog || !people_map_load(conn, pool, &map, err))
        return NULL;
    const GPtrArray *clusters = catalog->records[KIND_CLUSTER];
    Policy **policies = ARENA_NEW(pool, Policy *, clusters->len + 1);

    tree_build(catalog);
    for (size_t i = 0; i < clusters->len; i++) {
        policies[i] = policy_of(catalog, clusters->pdata[i]);
        policies[i]->people = map;
    }
    return policies;
}

/* This runs before every request, so it asks the database only about the caller. */
static const char caller_sql[] =
    "WITH RECURSIVE covered AS ("
    "  SELECT cluster, account FROM coordinators JOIN associations USING (account)"
    "  WHERE coordinators.user_name = $1 AND associations.user_name IS NULL"
    "  UNION"
    "  SELECT below.cluster, below.account FROM covered"
    "  JOIN associations below ON below.cluster = covered.cluster AND below.parent = covered.account)"
    " SELECT admin_level, ARRAY(SELECT DISTINCT account FROM covered), site_admin_levels FROM users WHERE name = $1";

PolicyUser *policy_load_caller(db *conn, arena *pool, const Caller *caller, GError **err)
{
    PolicyUser *person = PB_NEW(pool, policy_user);

    person->name = caller->user ? caller_person(caller) : "";
    if (caller->is_site_admin)
        PB_SET(person, admin_level, ADMIN_LEVEL__ADMINISTRATOR);
    if (caller->is_site_admin || caller->is_barred)
        return person;

    g_autoptr(db_rows) rows = db_query(conn, SQL(caller_sql, DB_TEXT(person->name)), err);
    if (!rows)
        return NULL;
    if (db_next(rows)) {
        PB_SET(person, admin_level, policy_admin_level(db_text(rows, 0)));
        person->coordinates = db_texts_in(pool, rows, 1, &person->n_coordinates);
        add_site_levels(pool, person, db_text(rows, 2));
    }
    return person;
}
