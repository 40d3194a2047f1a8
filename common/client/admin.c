#include "common/client/admin.h"

#include "common/base/pb.h"

Term *term_equal(arena *pool, const char *name, const char *value)
{
    Term *term = PB_NEW(pool, term);

    term->name = name;
    term->value = value;
    PB_SET(term, form, TERM__FORM__EQUAL);
    return term;
}

static bool gather_rows(void *rows, const void *message, GError **err G_GNUC_UNUSED)
{
    const ListingPage *page = message;
    for (size_t i = 0; i + page->n_columns <= page->n_cells; i += page->n_columns)
        g_ptr_array_add(rows, page->cells + i);
    return true;
}

GPtrArray *admin_show(client *link, const char *entity, Term *condition, const char *format, arena *pool, GError **err)
{
    AdminQuery *query = PB_NEW(pool, admin_query);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();

    query->entity = entity;
    if (condition)
        PB_ADD(pool, query, conditions, condition);
    PB_ADD(pool, query, conditions, term_equal(pool, "Format", format));
    if (!client_list(link, pool, (struct call){VERB__ADMIN_SHOW, .request = query}, gather_rows, rows, err))
        return NULL;
    return g_steal_pointer(&rows);
}
