#include "cluster/policy/index.h"

#include "cluster/policy/binding.h"
#include "cluster/policy/meter.h"
#include "common/base/pb.h"

static void index_policy(struct book *book, const Policy *policy)
{
    book->tree = tree_new(policy);
    for (size_t i = 0; i < policy->n_associations; i++)
        book->top_association_priority = MAX(book->top_association_priority, policy->associations[i]->priority);
    for (size_t i = 0; i < policy->n_qos; i++) {
        g_hash_table_insert(book->qos, (char *)policy->qos[i]->name, policy->qos[i]);
        book->top_qos_priority = MAX(book->top_qos_priority, policy->qos[i]->priority);
    }
    for (size_t i = 0; i < policy->n_users; i++)
        g_hash_table_insert(book->users, (char *)policy->users[i]->name, policy->users[i]);
}

struct book *book_new(const Policy *policy, uint64_t edition)
{
    struct book *book = g_new0(struct book, 1);
    book->edition = edition;
    book->pool = arena_new();
    book->policy = pb_copy(book->pool, policy);
    book->qos = g_hash_table_new(g_str_hash, g_str_equal);
    book->users = g_hash_table_new(g_str_hash, g_str_equal);
    book->standings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)privileges_free);
    book->meters = meters_new();
    book->bindings = bindings_new();
    index_policy(book, policy ? book->policy : PB_NEW(book->pool, policy));
    return book;
}

void book_free(struct book *book)
{
    g_hash_table_unref(book->bindings);
    g_hash_table_unref(book->meters);
    g_hash_table_unref(book->standings);
    g_hash_table_unref(book->users);
    g_hash_table_unref(book->qos);
    tree_free(book->tree);
    arena_free(book->pool);
    g_free(book);
}

const Qos *book_qos(const struct book *book, const char *name)
{
    return name ? g_hash_table_lookup(book->qos, name) : NULL;
}

const PolicyUser *book_user(const struct book *book, const char *name)
{
    return name ? g_hash_table_lookup(book->users, name) : NULL;
}

bool qos_has_flag(const Qos *qos, const char *flag)
{
    return qos && names_include(qos->flags, qos->n_flags, flag);
}

double qos_usage_factor(const Qos *qos)
{
    return qos ? qos->usage_factor : 1;
}

bool names_include(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return true;
    return false;
}
