/* Who may use a reservation: those of its users, if it names any, in those of its accounts, if it names any.
 * And who pays for its idle time. Lists of users and accounts have commas. */
#pragma once

#include "cluster/policy/reservation/calendar.h"
#include "cluster/policy/reservation/flags.h"

/* At submission and update, once the spec has its account. It need name no reservation. */
bool reservation_check_job(const struct core *core, const char *user, const JobSpec *spec, GError **err);

/* Why a waiting job can no longer use the reservation that it names, as a pending reason; or NULL. */
const char *reservation_reason(const struct core *core, const struct job *job);

/* Under PrivateData, only to operators, and to those who may use it with any of their accounts. */
bool reservation_is_visible(const struct core *core, const struct reservation *reservation, const Caller *caller);

/* Fails on the first account that the cluster does not have, if it has a tree at all. */
bool reservation_check_accounts(const struct core *core, const char *accounts, GError **err);

/* Says who pays for idle time: each of the accounts, or without any, each user in their default account. */
void reservation_add_payers(const struct core *core, ReservationPeriod *reservation_period, const char *users,
                            const char *accounts, arena *pool);
