/* Who may use a reservation: those of its users, if it names any, in those of its accounts, if it names any. */
#pragma once

#include "cluster/policy/reservation/calendar.h"

/* At submission and update, once the spec has its account. It need name no reservation. */
bool reservation_check_job(const struct core *core, const char *user, const JobSpec *spec, GError **err);

/* Why a waiting job can no longer use the reservation that it names, as a pending reason; or NULL. */
const char *reservation_reason(const struct core *core, const struct job *job);

/* With any of their accounts. */
bool reservation_admits_user(const struct core *core, const struct reservation *reservation, const char *user);
