/* Options come in Slurm's order, so that the two programs' dumps can be compared line by line. */
#include "dbd/admin/dump.h"

#include "common/text/list.h"
#include "dbd/admin/dump_line.h"
#include "dbd/admin/selection.h"
#include "dbd/catalog/tree.h"

#define PREAMBLE \
    "# One cluster's accounts and users, for \"sacctmgr load\". The lines after a Parent line belong to that\n" \
    "# account, whose own Account line must come earlier. Options follow colons, in any order. Times are minutes.\n"

struct dumper {
    const policy_catalog *catalog;
    const char *cluster;
    GString *text;
    GHashTable *user_options; /* by name: each line of a user repeats them */
};

static void write_option(arena *pool, GString *out, const char *name, enum attribute attribute, const char *value)
{
    const enum value_type type = attributes[attribute].type;

    if (!value)
        return;
    g_string_append_printf(out, ":%s=", name ? name : attributes[attribute].name);
    if (type < VALUE_COUNT)
        dump_line_quote(out, value);
    else
        g_string_append(out, type == VALUE_TRES ? value_format(pool, attribute, value) : value);
}

/* The file has no word for an empty list, so that takes away each QOS that it inherits. */
static const char *qos_of(arena *pool, const struct assoc_node *node)
{
    const char *own = node->record->values[ATTR_QOS];

    if (!own || *own)
        return own;

    g_autoptr(GPtrArray) inherited = list_split(node->parent ? node->parent->effective[ATTR_QOS] : NULL);
    const char *denials = NULL;
    EACH_ITEM (const char, name, inherited)
        denials = denials ? arena_printf(pool, "%s,-%s", denials, name) : arena_printf(pool, "-%s", name);
    return denials;
}

static void write_limits(const struct dumper *dump, const struct assoc_node *node)
{
    EACH_STORED (attribute, KIND_ASSOCIATION) {
        const char *value = attribute == ATTR_QOS ? qos_of(dump->catalog->pool, node) : node->record->values[attribute];

        if (attribute >= ATTR_DEFAULT_QOS)
            write_option(dump->catalog->pool, dump->text, NULL, attribute,
                         !value && attribute == ATTR_SHARES ? PARENT_SHARES : value);
    }
    g_string_append_c(dump->text, '\n');
}

static char *describe_user(const struct dumper *dump, const char *user)
{
    const policy_catalog *catalog = dump->catalog;
    const struct record *account = catalog_default(catalog, KIND_ASSOCIATION, user, dump->cluster);
    const struct record *wckey = catalog_default(catalog, KIND_WCKEY, user, dump->cluster);
    const char *const *own = catalog_named(catalog, KIND_USER, user)->values;
    GString *out = g_string_new(NULL);

    write_option(catalog->pool, out, NULL, ATTR_DEFAULT_ACCOUNT, account ? account->values[ATTR_ACCOUNT] : NULL);
    write_option(catalog->pool, out, NULL, ATTR_DEFAULT_WCKEY, wckey ? wckey->values[ATTR_WCKEY] : NULL);
    write_option(catalog->pool, out, NULL, ATTR_ADMIN_LEVEL, own[ATTR_ADMIN_LEVEL]);
    write_option(catalog->pool, out, NULL, ATTR_SITE_LEVELS, own[ATTR_SITE_LEVELS]);
    write_option(catalog->pool, out, NULL, ATTR_COORDINATORS,
                 selection_names_of_user(catalog, user, KIND_COORDINATOR, NULL));
    write_option(catalog->pool, out, "WCKeys", ATTR_WCKEY,
                 selection_names_of_user(catalog, user, KIND_WCKEY, dump->cluster));
    return g_string_free(out, false);
}

static void write_user(const struct dumper *dump, const struct assoc_node *node)
{
    const char *user = node->effective[ATTR_USER];

    if (!g_hash_table_contains(dump->user_options, user))
        g_hash_table_insert(dump->user_options, (char *)user, describe_user(dump, user));
    g_string_append_printf(dump->text, "User - '%s'", naming_show(&dump->catalog->names, user));
    write_option(dump->catalog->pool, dump->text, NULL, ATTR_PARTITION, node->effective[ATTR_PARTITION]);
    g_string_append(dump->text, g_hash_table_lookup(dump->user_options, user));
    write_limits(dump, node);
}

static void write_account(const struct dumper *dump, const struct assoc_node *node)
{
    const struct record *account = catalog_named(dump->catalog, KIND_ACCOUNT, node->effective[ATTR_ACCOUNT]);

    g_string_append_printf(dump->text, "Account - '%s'", account->values[ATTR_ACCOUNT]);
    write_option(dump->catalog->pool, dump->text, NULL, ATTR_DESCRIPTION, account->values[ATTR_DESCRIPTION]);
    write_option(dump->catalog->pool, dump->text, NULL, ATTR_ORGANIZATION, account->values[ATTR_ORGANIZATION]);
    write_limits(dump, node);
}

static void write_children(const struct dumper *dump, const struct assoc_node *parent)
{
    if (parent->first_child)
        g_string_append_printf(dump->text, "Parent - '%s'\n", parent->effective[ATTR_ACCOUNT]);
    for (const struct assoc_node *child = parent->first_child; child; child = child->sibling)
        (child->effective[ATTR_USER] ? write_user : write_account)(dump, child);
    for (const struct assoc_node *child = parent->first_child; child; child = child->sibling)
        write_children(dump, child);
}

const char *dump_write(policy_catalog *catalog, const struct record *cluster)
{
    g_autoptr(GHashTable) user_options = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    const struct dumper dump = {catalog, cluster->values[ATTR_CLUSTER], g_string_new(PREAMBLE), user_options};

    tree_build(catalog);

    const struct assoc_node *root = catalog_account_on(catalog, dump.cluster, ROOT)->node;
    g_string_append_printf(dump.text, "Cluster - '%s'", dump.cluster);
    write_option(catalog->pool, dump.text, NULL, ATTR_CLASSIFICATION, cluster->values[ATTR_CLASSIFICATION]);
    write_limits(&dump, root);
    write_children(&dump, root);
    return arena_adopt(catalog->pool, g_string_free(dump.text, false));
}
