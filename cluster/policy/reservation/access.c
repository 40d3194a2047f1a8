#include "cluster/policy/reservation/access.h"

#include "cluster/policy/reservation/accounts.h"
#include "common/text/list.h"

static bool names_user(const Reservation *record, const char *user)
{
    return !record->users || list_contains(record->users, user);
}

static bool admits(const struct core *core, const Reservation *record, const char *user, const char *account)
{
    return names_user(record, user) &&
           (!record->accounts || reservation_covers_account(core, account, record->accounts));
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
    return admits(core, reservation->record, job->status.user, spec->account) ? NULL : "Reservation";
}

bool reservation_admits_user(const struct core *core, const struct reservation *reservation, const char *user)
{
    const Reservation *record = reservation->record;
    return user && names_user(record, user) &&
           (!record->accounts || reservation_has_user(core, user, record->accounts));
}
