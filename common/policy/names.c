#include "common/policy/names.h"

static guint mix(guint hash, const char *name)
{
    return hash * 8191 + (name ? g_str_hash(name) : 0);
}

guint policy_names_hash(const void *names)
{
    const struct policy_names *key = names;
    return mix(mix(mix(mix(0, key->account), key->user), key->partition), key->qos);
}

gboolean policy_names_equal(const void *left, const void *right)
{
    const struct policy_names *first = left;
    const struct policy_names *second = right;
    return g_strcmp0(first->account, second->account) == 0 && g_strcmp0(first->user, second->user) == 0 &&
           g_strcmp0(first->partition, second->partition) == 0 && g_strcmp0(first->qos, second->qos) == 0;
}

struct policy_names policy_names_intern(struct policy_names names)
{
    return (struct policy_names){g_intern_string(names.account), g_intern_string(names.user),
                                 g_intern_string(names.partition), g_intern_string(names.qos)};
}

struct policy_names policy_names_copy(struct policy_names names)
{
    return (struct policy_names){g_strdup(names.account), g_strdup(names.user), g_strdup(names.partition),
                                 g_strdup(names.qos)};
}

void policy_names_clear(struct policy_names *names)
{
    g_free((char *)names->account);
    g_free((char *)names->user);
    g_free((char *)names->partition);
    g_free((char *)names->qos);
    *names = (struct policy_names){0};
}
