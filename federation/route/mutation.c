#include "federation/route/mutation.h"

enum {
    BEACON_AGE_MS = 2000 /* of a daemon that is well, at most */
};

static const int64_t LONGEST_LIFETIME_MS = INT64_C(1) << 50;

struct mutation mutation_begin(uint64_t timeout_ms, uint64_t now)
{
    return (struct mutation){.lifetime_ms = (int64_t)timeout_ms + BEACON_AGE_MS, .stamped_at = now};
}

/* The expiry is reckoned from the server's last word alone, so no two clocks are compared, and all that is sent to a
 * server that hangs expires. The lifetime doubles until a copy is in time, however slow the way or wrong the clock. */
void mutation_stamp(struct mutation *mutation, Envelope *request, int64_t server_clock_ms, uint64_t now)
{
    /* A mere repeat is the same to the byte, so that the bus can tell that it is still on its way. */
    if (mutation->copies > 0 && !mutation->has_expired && !mutation->may_be_lost)
        return;
    if (mutation->has_expired)
        mutation->lifetime_ms = MIN(2 * mutation->lifetime_ms, LONGEST_LIFETIME_MS);
    mutation->has_expired = mutation->may_be_lost = false;
    request->has_expires_ms = server_clock_ms > 0 && server_clock_ms < INT64_MAX - LONGEST_LIFETIME_MS;
    request->expires_ms = request->has_expires_ms ? server_clock_ms + mutation->lifetime_ms : 0;
    if (request->has_doubted_ms || mutation->copies > 0)
        PB_SET(request, doubted_ms, request->doubted_ms + (now - mutation->stamped_at));
    mutation->stamped_at = now;
}

void mutation_note_bounce(struct mutation *mutation)
{
    mutation->copies -= mutation->copies > 0;
}

enum mutation_step mutation_take_reply(struct mutation *mutation, const Envelope *reply)
{
    const Failure *failure = reply->failure;

    if (!failure || reply->is_final || (failure->code != ERR__UNREACHABLE && failure->code != ERR__EXPIRED))
        return MUTATION_ANSWER;
    mutation_note_bounce(mutation);
    mutation->has_expired |= failure->code == ERR__EXPIRED;
    if (mutation->copies > 0)
        return MUTATION_WAIT;
    return failure->code == ERR__EXPIRED ? MUTATION_REPEAT : MUTATION_ANSWER;
}
