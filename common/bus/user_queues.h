/* Messages from other sites that wait for their user to be looked up. Each such user has a thread, so that one whose
 * look-up is slow keeps nobody else waiting. */
#pragma once

#include "common/bus/bus.h"

typedef struct user_queues user_queues;

/* admit takes each message, on its user's thread and in the order in which they were added. */
user_queues *user_queues_new(void (*admit)(void *context, struct message *message), void *context);

/* Drops what is waiting, and waits for the look-ups that have begun. */
void user_queues_free(user_queues *queues);

bool user_queues_is_busy(user_queues *queues, const char *user);

/* Takes the message. It is dropped if the user has too much waiting, since its sender will repeat it. */
void user_queues_add(user_queues *queues, const char *user, struct message *message);
