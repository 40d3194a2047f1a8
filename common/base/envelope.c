#include "common/base/envelope.h"

#include "common/base/version.h"

/* A sender chooses its release's text. */
#define RELEASE_FORMAT "%.40s"

void envelope_stamp(Envelope *envelope)
{
    PB_SET(envelope, protocol, SKERRY_PROTOCOL);
    envelope->release = SKERRY_VERSION;
}

bool envelope_check_protocol(const Envelope *envelope, GError **err)
{
    return envelope->protocol == SKERRY_PROTOCOL ||
           error_set(err, ERR__INCOMPATIBLE,
                     "release " RELEASE_FORMAT " speaks protocol %u, and release %s speaks protocol %u",
                     envelope->release, envelope->protocol, SKERRY_VERSION, SKERRY_PROTOCOL);
}

bool envelope_check_known(const Envelope *envelope, const void *part, GError **err)
{
    return (pb_check_known(envelope, err) && (!part || pb_check_known(part, err))) ||
           envelope_name_sender(envelope, err);
}

bool envelope_name_sender(const Envelope *envelope, GError **err)
{
    if (!err || !*err || error_code(*err) != ERR__INCOMPATIBLE)
        return false;
    g_autoptr(GError) unknown = g_steal_pointer(err);
    return error_set(err, ERR__INCOMPATIBLE, "%s, which release " RELEASE_FORMAT " sent", unknown->message,
                     envelope->release);
}

bool envelope_check_expiry(const Envelope *request, int64_t now_ms, GError **err)
{
    return !request->has_expires_ms || now_ms <= request->expires_ms ||
           error_set(err, ERR__EXPIRED, "the request has expired");
}

/* The margin is for the time on the way, and for clocks that run at different rates. */
bool envelope_check_age(const Envelope *request, unsigned kept_seconds, GError **err)
{
    return request->doubted_ms / 1000 < kept_seconds - kept_seconds / 10 ||
           error_set(err, ERR__TIMED_OUT,
                     "after so long an outage there is no record of whether the request was carried out before it; "
                     "it will not be now");
}

Failure *failure_of(const GError *err, arena *pool)
{
    Failure *failure = PB_NEW(pool, failure);
    failure->code = error_code(err);
    failure->message = arena_strdup(pool, err->message);
    return failure;
}
