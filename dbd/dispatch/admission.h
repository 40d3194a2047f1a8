/* Asks other sites whether they admit a request's caller. A site's map is not enough to go by: it admits only those who
 * have an account there, with a uid that it allows. Each answer is stored, and stands while the site is out of reach.
 * Everything here is for the loop's thread. */
#pragma once

#include "dbd/server/server.h"

struct admissions *admissions_open(struct server *server);

/* After the workers have stopped. The loop must run once more to finish. */
void admissions_close(struct admissions *admissions);

/* Makes the admissions that the request needs current (see dbd/server/access.h), and then calls done. */
void admissions_ask(struct admissions *admissions, const struct request *request, void (*done)(void *context),
                    void *context);

/* A controller's reply to ADMISSION_CHECK. */
void admissions_receive(struct admissions *admissions, const struct message *reply);
