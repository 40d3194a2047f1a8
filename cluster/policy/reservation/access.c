#include "cluster/policy/reservation/access.h"

#include "cluster/policy/state.h"
#include "common/text/list.h"

static const struct tree_node *find_account(const struct core *core, const char *account)
{
    return account ? tree_find(core->policy->policy_index->tree, account, NULL, NULL) : NULL;
}

bool reservation_check_accounts(const struct core *core, const char *accounts, GError **err)
{
    g_autoptr(GPtrArray) names = list_split(accounts);
    EACH_ITEM (const char, name, names)
        if (policy_current(core) && !find_account(core, name))
            return error_set(err, ERR__INVALID_ACCOUNT, "cluster \"%s\" has no account \"%s\"", core->name, name);
    return true;
}

/* Whether the account, which may be NULL, is one of those or beneath one. */
static bool reservation_covers_account(const struct core *core, const char *account, const char *accounts)
{
    for (const struct tree_node *node = find_account(core, account); node; node = node->parent)
        if (list_contains(accounts, node->names.account))
            return true;
    return account && list_contains(accounts, account);
}

/* Whether the user has an association of which that is true. */
static bool reservation_has_user(const struct core *core, const char *user, const char *accounts)
{
    const struct tree_node *node = g_hash_table_lookup(core->policy->policy_index->tree->by_user, user);
    while (node && !reservation_covers_account(core, node->names.account, accounts))
        node = node->next_of_user;
    return node != NULL;
}

static Payer *payer_of(const struct core *core, const char *user, const char *account, arena *pool)
{
    Payer *payer = PB_NEW(pool, payer);
    const struct tree_node *node = find_account(core, account);
    payer->user = user;
    payer->n_account_path = node ? node->depth + 1 : 0;
    payer->account_path = ARENA_NEW(pool, const char *, payer->n_account_path);
    for (; node; node = node->parent)
        payer->account_path[node->depth] = node->names.account;
    return payer;
}

void reservation_add_payers(const struct core *core, ReservationPeriod *reservation_period, const char *users,
                            const char *accounts, arena *pool)
{
    size_t count;
    const char **names = list_split_in(pool, accounts ? accounts : users, &count);
    for (size_t i = 0; i < count; i++) {
        const char *account = accounts ? names[i] : tree_default_account(core->policy->policy_index->tree, names[i]);
        PB_ADD(pool, reservation_period, payers, payer_of(core, accounts ? NULL : names[i], account, pool));
    }
}

static bool names_user(const Reservation *record, const char *user)
{
    return !record->users || list_contains(record->users, user);
}

static bool is_member(const struct core *core, const char *user, const char *account)
{
    const struct tree_node *node = g_hash_table_lookup(core->policy->policy_index->tree->by_user, user);
    while (node && g_strcmp0(node->names.account, account) != 0)
        node = node->next_of_user;
    return node != NULL;
}

static bool admits(const struct core *core, const Reservation *record, const char *user, const char *account)
{
    return names_user(record, user) &&
           (!record->accounts ||
            (is_member(core, user, account) && reservation_covers_account(core, account, record->accounts)));
}

bool reservation_check_job(const struct core *core, const char *user, const JobSpec *spec, GError **err)
{
    const struct reservation *reservation = calendar_find(core, spec->reservation);
    if (!reservation)
        return !spec->reservation ||
               error_set(err, ERR__INVALID_RESERVATION, "there is no reservation \"%s\"", spec->reservation);
    return admits(core, reservation->record, user, spec->account) ||
           error_set(err, ERR__RESERVATION_DENIED, "reservation \"%s\" is not for user \"%s\" in account \"%s\"",
                     spec->reservation, user, spec->account ? spec->account : "");
}

const char *reservation_reason(const struct core *core, const struct job *job)
{
    const JobSpec *spec = job_spec(job);
    const struct reservation *reservation = calendar_find(core, spec->reservation);
    if (!reservation)
        return spec->reservation ? "ReservationDeleted" : NULL;
    return admits(core, reservation->record, job_owner(job), spec->account) ? NULL : "Reservation";
}

bool reservation_is_visible(const struct core *core, const struct reservation *reservation, const Caller *caller)
{
    if (!(core->conf->private_data & PRIVATE_RESERVATIONS) || policy_is_operator(core, caller))
        return true;
    const Reservation *record = reservation->record;
    const char *user = caller_person(caller);
    return user && names_user(record, user) &&
           (!record->accounts || reservation_has_user(core, user, record->accounts));
}
