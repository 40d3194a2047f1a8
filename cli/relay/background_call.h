/* A call to a controller that may take long, made on a thread of its own so that the command stays responsive. */
#pragma once

#include "common/client/client.h"

typedef struct errand errand;

/* Copies the call, and repeats it as client_call_until does. */
errand *errand_start(struct call call, reply_test *is_final);

/* Never waits: a call that is still under way is left to end with the program. */
void errand_drop(errand *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(errand, errand_drop)

/* Readable once the errand is done. */
int errand_descriptor(const errand *task);

/* Only once it is done. The errand owns the reply. */
const void *errand_reply(errand *task, GError **err);

/* Starts a thread that takes no signals. */
GThread *errand_thread(const char *name, GThreadFunc run, void *context);
