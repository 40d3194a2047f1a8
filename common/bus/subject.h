/* A NATS subject is the recipient and then the sender, each as SITE.ROLE.CLUSTER.INSTANCE. A login may publish only
 * with its own site and role as the sender, which is what lets a receiver believe the subject. */
#pragma once

#include <stdbool.h>

#include "common/base/arena.h"
#include "common/bus/address.h"

/* The caller frees these. */
char *subject_of(struct address to, struct address from);
char *subject_of_direct_messages(struct address self);
char *subject_of_broadcasts(struct address self);
char *subject_token(const char *name);

/* The names live in pool: they are not interned until they have been believed. */
bool subject_parse(arena *pool, const char *subject, struct address *to, struct address *from);
