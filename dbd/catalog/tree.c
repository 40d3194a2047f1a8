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

/* Backwards, because each is put in front of its siblings. */
static int compare_backwards(const void *left, const void *right)
{
    const bool first_is_user = (*(const struct record *const *)left)->values[ATTR_USER];
    const bool second_is_user = (*(const struct record *const *)right)->values[ATTR_USER];

    return first_is_user != second_is_user ? first_is_user - second_is_user : -record_compare(left, right);
}

static void visit(struct walk *walk, struct place *place)
{
    place->depth = place->parent ? place->parent->depth + 1 : 0;
    if (place->depth > MAX_TREE_DEPTH)
        return;
    EACH_STORED (attribute, KIND_ASSOCIATION)
        place->effective[attribute] = value_inherit(walk->pool, attribute, place->record->values[attribute],
                                                    place->parent ? place->parent->effective[attribute] : NULL);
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
    g_ptr_array_sort(associations, compare_backwards);
    for (struct place *root = link_places(all, associations); root; root = root->sibling) {
        walk.count = 0;
        visit(&walk, root);
    }
    EACH_ITEM (struct record, record, associations)
        if (!record->place->left)
            record->place = NULL;
    return first;
}
