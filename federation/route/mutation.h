/* What fedd knows of the copies of a mutation that it has sent. It reads no clock and sends nothing. */
#pragma once

#include "common/base/envelope.h"

struct mutation {
    unsigned copies; /* that may have been carried out, or may yet be: the others bounced, or were turned away */
    int64_t lifetime_ms;
    bool has_expired;    /* since the last copy was sent */
    bool may_be_lost;    /* likewise: its server has restarted or been silent */
    bool was_warned;     /* its command has had an interim reply */
    uint64_t stamped_at; /* by fedd's clock */
};

struct mutation mutation_begin(uint64_t timeout_ms, uint64_t now);

/* Makes the request ready for another copy. server_clock_ms is that of its server's last beacon, or 0. */
void mutation_stamp(struct mutation *mutation, Envelope *request, int64_t server_clock_ms, uint64_t now);

void mutation_note_bounce(struct mutation *mutation);

enum mutation_step {
    MUTATION_ANSWER, /* the command, with this reply */
    MUTATION_WAIT,   /* the reply speaks for one copy, and there are others */
    MUTATION_REPEAT,
};

enum mutation_step mutation_take_reply(struct mutation *mutation, const Envelope *reply);
