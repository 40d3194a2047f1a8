/* sacctmgr load. Each line adds what is missing and sets what it gives, so loading a file again changes nothing. */
#include "dbd/admin/actions.h"

#include <string.h>

#include "common/text/abbreviation.h"
#include "common/text/lines.h"
#include "dbd/admin/assign.h"
#include "dbd/admin/dump_line.h"
#include "dbd/catalog/create.h"

/* A setting that may name an account from further down the file. */
struct postponed {
    struct target target;
    struct clause clause;
    unsigned line;
};

struct loader {
    policy_catalog *catalog;
    const char *cluster_override;
    bool is_clean_load;
    const char *cluster;
    const char *parent;
    struct dump_line line;
    struct target made; /* by that line */
    GPtrArray *postponed;
    GHashTable *postponed_keys; /* a user's lines repeat these settings */
};

/* Finds or adds what a line names. */
typedef bool line_loader(struct loader *load, const char *name, GError **err);

static bool is_on_cluster(const struct loader *load, const struct record *record)
{
    return g_str_equal(record->values[ATTR_CLUSTER], load->cluster);
}

/* With "clean", what the file leaves out of an association is unset. */
static void clear_associations(const struct loader *load)
{
    EACH_RECORD (record, load->catalog->records[KIND_ASSOCIATION]) {
        if (!is_on_cluster(load, record))
            continue;
        const bool is_root = !record->values[ATTR_PARENT] && !record->values[ATTR_USER];

        EACH_STORED (attribute, KIND_ASSOCIATION)
            if (attribute >= ATTR_DEFAULT_QOS)
                catalog_set(load->catalog, record, attribute, attribute == ATTR_SHARES ? "1" : NULL);
        if (is_root && catalog_named(load->catalog, KIND_QOS, NORMAL))
            catalog_set(load->catalog, record, ATTR_QOS, NORMAL);
    }
}

static void delete_unmentioned(const struct loader *load, enum kind kind)
{
    const struct record *built_in = catalog_find(
        load->catalog, KEY(ASSOCIATION, [ATTR_CLUSTER] = load->cluster, [ATTR_ACCOUNT] = ROOT, [ATTR_USER] = ROOT));

    EACH_RECORD (record, load->catalog->records[kind])
        if (!record->line && record != built_in && is_on_cluster(load, record))
            catalog_delete(load->catalog, record);
}

static bool load_qos(struct loader *load, const char *name, GError **err G_GNUC_UNUSED)
{
    load->made.owner = create_named(load->catalog, KIND_QOS, name);
    return true;
}

static bool load_cluster(struct loader *load, const char *name, GError **err)
{
    if (load->cluster)
        return error_set(err, ERR__BAD_INPUT, "a file describes one cluster, and this is its second Cluster line");
    load->cluster = load->cluster_override ? load->cluster_override : name;
    load->made.owner = create_cluster(load->catalog, load->cluster, err);
    load->made.association = catalog_account_on(load->catalog, load->cluster, ROOT);
    if (load->made.owner && load->is_clean_load)
        clear_associations(load);
    return load->made.owner != NULL;
}

static bool load_parent(struct loader *load, const char *name, GError **err)
{
    const struct record *parent = catalog_account_on(load->catalog, load->cluster, name);

    if (!parent || (load->is_clean_load && !parent->line))
        return error_set(err, ERR__NOT_FOUND,
                         "parent \"%s\" doesn't exist: an Account line must come before its Parent line", name);
    load->parent = name;
    return load->line.n_terms == 0 || error_set(err, ERR__BAD_INPUT, "a Parent line takes no options");
}

static bool load_account(struct loader *load, const char *name, GError **err)
{
    const struct record *known = catalog_account_on(load->catalog, load->cluster, name);

    if (g_str_equal(name, ROOT))
        return error_set(err, ERR__BAD_INPUT, "the root account is built in: its settings go on the Cluster line");
    if (known && known->line && !g_str_equal(known->values[ATTR_PARENT], load->parent))
        return error_set(err, ERR__BAD_INPUT, "account \"%s\" cannot be under \"%s\": line %u puts it under \"%s\"",
                         name, load->parent, known->line, known->values[ATTR_PARENT]);
    load->made.association = create_account(load->catalog, load->cluster, name, load->parent, err);
    load->made.owner = catalog_named(load->catalog, KIND_ACCOUNT, name);
    if (load->made.association)
        catalog_set(load->catalog, load->made.association, ATTR_PARENT, load->parent);
    return load->made.association != NULL;
}

static bool load_user(struct loader *load, const char *name, GError **err)
{
    struct record *key =
        KEY(ASSOCIATION, [ATTR_CLUSTER] = load->cluster, [ATTR_ACCOUNT] = load->parent, [ATTR_USER] = name);

    for (size_t i = 0; i < load->line.n_terms; i++) {
        const struct attribute_row *row = attribute_find(load->line.terms[i]->name, OF(ASSOCIATION));

        if (row == &attributes[ATTR_PARTITION] &&
            !value_apply(load->catalog->pool, clause_of(load->catalog->pool, row, load->line.terms[i]),
                         &key->values[ATTR_PARTITION], err))
            return false;
    }
    load->made.association = create_membership(load->catalog, key, err);
    load->made.owner = catalog_named(load->catalog, KIND_USER, name);
    return load->made.association != NULL;
}

static const struct title {
    const char *names;
    line_loader *load;
    enum attribute name;
    unsigned kinds; /* whose attributes its options are */
    bool needs_cluster;
} titles[] = {
    {"QOS*", load_qos, ATTR_NAME, OF(QOS)},
    {"Cluster*|Machine*", load_cluster, ATTR_CLUSTER, OF(CLUSTER) | OF(ASSOCIATION)},
    {"Parent*", load_parent, ATTR_PARENT, 0, true},
    {"Account*|Project*", load_account, ATTR_ACCOUNT, OF(ACCOUNT) | OF(ASSOCIATION), true},
    {"User*", load_user, ATTR_USER, OF(USER) | OF(ASSOCIATION) | OF(WCKEY), true},
};

static void postpone(struct loader *load, struct clause clause)
{
    arena *pool = load->catalog->pool;
    const struct postponed setting = {load->made, clause, load->catalog->line};

    if (*clause.text && g_hash_table_add(load->postponed_keys, arena_printf(pool, "%p %d %s", (void *)load->made.owner,
                                                                            clause.attribute, clause.text)))
        g_ptr_array_add(load->postponed, arena_copy(pool, &setting, sizeof setting));
}

static bool load_option(struct loader *load, const struct title *title, const Term *term, GError **err)
{
    const struct attribute_row *row = attribute_find(term->name, title->kinds);
    const enum attribute attribute = row ? attribute_of(row) : ATTR_NONE;

    if (attribute == ATTR_PARTITION && title->name == ATTR_USER)
        return true;
    if (!row || attribute <= ATTR_PARTITION || attribute == ATTR_PARENT || attribute >= ATTR_NEW_NAME ||
        (row->traits & AUTOMATIC))
        return error_set(err, ERR__BAD_INPUT, "unknown option \"%s\" for this kind of line", term->name);

    struct clause clause = clause_of(load->catalog->pool, row, term);
    if (attribute_names_people(attribute, load->made.owner->kind))
        clause.text = value_persons(&load->catalog->names, load->catalog->keeps_user_case, clause.text);
    if (attribute < STORED_ATTRIBUTES)
        return assign(load->catalog, load->made, clause, err);
    postpone(load, clause);
    return true;
}

static bool load_line(struct loader *load, const char *text, GError **err)
{
    const struct dump_line *line = &load->line;

    if (strchr(text, '\r'))
        return error_set(err, ERR__BAD_INPUT,
                         "the line holds a carriage return: save the file with LF or CRLF line ends");
    load->made = (struct target){0};
    if (!dump_line_parse(load->catalog->pool, text, &load->line, err))
        return false;
    if (!line->title)
        return true;

    const struct title *title = KEYWORD_FIND(line->title, titles);
    if (!title)
        return error_set(err, ERR__BAD_INPUT, "a line begins with Cluster, Parent, Account, User or QOS, not \"%.80s\"",
                         line->title);
    if (title->needs_cluster && !load->cluster)
        return error_set(err, ERR__BAD_INPUT, "a Cluster line must come before this one");

    const policy_catalog *catalog = load->catalog;
    const char *given =
        title->name == ATTR_USER ? value_persons(&catalog->names, catalog->keeps_user_case, line->name) : line->name;
    const char *name = assign_name(catalog, title->name, given, err);
    if (!name || !title->load(load, name, err))
        return false;
    for (size_t i = 0; i < line->n_terms; i++)
        if (!load_option(load, title, line->terms[i], err))
            return false;
    return true;
}

static bool read_options(struct loader *load, const AdminEdit *edit, GError **err)
{
    for (size_t i = 0; i < edit->n_conditions; i++) {
        const Term *term = edit->conditions[i];

        if (term->value && keyword_matches(term->name, "Cluster")) {
            load->cluster_override = assign_name(load->catalog, ATTR_CLUSTER, term->value, err);
            if (!load->cluster_override)
                return false;
        } else if (!term->value && keyword_matches(term->name, "cle*an")) {
            load->is_clean_load = true;
        } else {
            return error_set(err, ERR__BAD_INPUT, "unknown option \"%s\": load takes File=, Cluster= and clean",
                             term->name);
        }
    }
    return true;
}

static bool finish(const struct loader *load, GError **err)
{
    if (load->is_clean_load)
        delete_unmentioned(load, KIND_ASSOCIATION);
    EACH_ITEM (const struct postponed, setting, load->postponed) {
        load->catalog->line = setting->line;
        if (!assign(load->catalog, setting->target, setting->clause, err))
            return false;
    }
    load->catalog->line = 0;
    if (load->is_clean_load)
        delete_unmentioned(load, KIND_WCKEY);
    return true;
}

bool action_load(policy_catalog *catalog, const AdminEdit *edit, GError **err)
{
    g_autoptr(GPtrArray) postponed = g_ptr_array_new();
    g_autoptr(GHashTable) postponed_keys = g_hash_table_new(g_str_hash, g_str_equal);
    struct loader load = {catalog, .parent = ROOT, .postponed = postponed, .postponed_keys = postponed_keys};
    char *text = lines_clean(arena_strdup(catalog->pool, edit->file_text ? edit->file_text : ""));

    if (!read_options(&load, edit, err))
        return false;
    for (struct lines lines = {text}; lines_next(&lines);) {
        catalog->line = lines.number;
        if (!load_line(&load, lines.line, err))
            return false;
    }
    catalog->line = 0;
    if (!load.cluster)
        return error_set(err, ERR__BAD_INPUT, "%s has no Cluster line", edit->file_name);
    return finish(&load, err);
}
