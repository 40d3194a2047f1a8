/* A call to a controller that may take long, made on a thread of its own so that the command stays responsive. */
#pragma once

#include "common/client/client.h"

typedef struct background_call background_call;

/* Copies the call, and repeats it as client_call_until does. */
background_call *background_call_start(struct call call, reply_test *is_final);

/* Never waits: a call that is still under way is left to end with the program. */
void background_call_drop(background_call *running);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(background_call, background_call_drop)

/* Readable once the call is done. */
int background_call_descriptor(const background_call *running);

/* Only once it is done. The call owns the reply. */
const void *background_call_reply(background_call *running, GError **err);

/* Starts a thread that takes no signals. */
GThread *background_thread_start(const char *name, GThreadFunc run, void *context);
