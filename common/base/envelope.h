/* What every message is wrapped in: who made it, whether this release understands it, and how it is refused. The rules
 * are in proto/README.md. */
#pragma once

#include "common/base/pb.h"
#include "proto/envelope.pb-c.h"

/* Says that it comes from this release. */
void envelope_stamp(Envelope *envelope);

/* Fails with ERR__INCOMPATIBLE, naming both releases, if it is of another protocol. */
bool envelope_check_protocol(const Envelope *envelope, GError **err);

/* Likewise if the envelope, or some part of what it brought, fails pb_check_known. The part may be NULL. */
bool envelope_check_known(const Envelope *envelope, const void *part, GError **err);

/* Adds the sender's release to an error, if that came of unpacking something from the envelope that this release does
 * not know. *err may be NULL. Returns false. */
bool envelope_name_sender(const Envelope *envelope, GError **err);

/* An error as it travels between programs. */
Failure *failure_of(const GError *err, arena *pool);

/* For a mutation of which its server has no receipt. ERR__EXPIRED if this copy is late. */
bool envelope_check_expiry(const Envelope *request, int64_t now_ms, GError **err);

/* Likewise. ERR__TIMED_OUT if an earlier copy is so old that its receipt may have been dropped. */
bool envelope_check_age(const Envelope *request, unsigned kept_seconds, GError **err);
