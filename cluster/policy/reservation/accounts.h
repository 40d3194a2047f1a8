/* What reservations need to know of the association tree. Lists of users and accounts have commas. */
#pragma once

#include "cluster/base/state.h"
#include "cluster/policy/reservation/flags.h"

/* Fails on the first account that the cluster does not have, if it has a tree at all. */
bool reservation_check_accounts(const struct core *core, const char *accounts, GError **err);

/* Whether the account, which may be NULL, is one of those or beneath one. */
bool reservation_covers_account(const struct core *core, const char *account, const char *accounts);

/* Whether the user has an association of which that is true. */
bool reservation_has_user(const struct core *core, const char *user, const char *accounts);

/* Says who pays for idle time: each of the accounts, or without any, each user in their default account. */
void reservation_add_payers(const struct core *core, ReservationPeriod *reservation_period, const char *users,
                            const char *accounts, arena *pool);
