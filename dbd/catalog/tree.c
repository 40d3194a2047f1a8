/* Links the associations, then walks down from each root. */
#include "dbd/catalog/tree.h"

#include "dbd/catalog/value.h"

struct walk {
    arena *pool;
    struct place **end;
    unsigned count;
};

const char *tree_account_above(const char *const *values)
{
    return values[values[ATTR_USER] ? ATTR_ACCOUNT : ATTR_PARENT];
}

static int compare_siblings(const void *left, const void *right)
{
    const struct place *first = *(const struct place *const *)left;
    const struct place *second = *(const struct place *const *)right;
    const bool first_is_user = first->record->values[ATTR_USER];
    const bool second_is_user = second->record->values[ATTR_USER];

    return first_is_user != second_is_user ? second_is_user - first_is_user
                                           : record_compare(&first->record, &second->record);
}

static void sort_siblings(struct place **first)
{
    if (!*first)
        return;
    g_autoptr(GPtrArray) siblings = g_ptr_array_new();

    for (struct place *place = *first; place; place = place->sibling)
        g_ptr_array_add(siblings, place);
    g_ptr_array_sort(siblings, compare_siblings);
    EACH_ITEM (struct place, place, siblings) {
        *first = place;
        first = &place->sibling;
    }
    *first = NULL;
}

static void visit(struct walk *walk, struct place *place)
{
    place->depth = place->parent ? place->parent->depth + 1 : 0;
    if (place->depth > MAX_TREE_DEPTH)
        return;
    for (enum attribute attribute = ATTR_NAME; attribute < STORED_ATTRIBUTES; attribute++) {
        const char *own = place->record->values[attribute];
        const char *inherited = place->parent ? place->parent->effective[attribute] : NULL;

        if (own || inherited)
            place->effective[attribute] = value_inherit(walk->pool, attribute, own, inherited);
    }
    sort_siblings(&place->first_child);
    *walk->end = place;
    walk->end = &place->next;
    place->left = ++walk->count;
    for (struct place *child = place->first_child; child; child = child->sibling)
        visit(walk, child);
    place->right = ++walk->count;
}

/* Returns the roots, as siblings. */
static struct place *link_places(const catalog *all, const GPtrArray *associations)
{
    struct place *roots = NULL;

    EACH_ITEM (struct record, record, associations) {
        const char *above = tree_account_above(record->values);
        const struct record *parent = above ? catalog_account_on(all, record->values[ATTR_CLUSTER], above) : NULL;

        if (!parent && (above || !g_str_equal(record->values[ATTR_ACCOUNT], ROOT)))
            continue;
        struct place **siblings = parent ? &parent->place->first_child : &roots;
        record->place->parent = parent ? parent->place : NULL;
        record->place->sibling = *siblings;
        *siblings = record->place;
    }
    sort_siblings(&roots);
    return roots;
}

struct place *tree_build(catalog *all)
{
    g_autoptr(GPtrArray) associations = g_ptr_array_new();
    struct place *first = NULL;
    struct walk walk = {all->pool, &first};

    EACH_RECORD (record, all->records[KIND_ASSOCIATION]) {
        record->place = ARENA_NEW(all->pool, struct place, 1);
        record->place->record = record;
        g_ptr_array_add(associations, record);
    }
    for (struct place *root = link_places(all, associations); root; root = root->sibling) {
        walk.count = 0;
        visit(&walk, root);
    }
    EACH_ITEM (struct record, record, associations)
        if (!record->place->left)
            record->place = NULL;
    return first;
}
