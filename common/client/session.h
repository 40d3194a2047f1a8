/* One blocking, encrypted TCP connection to fedd. Private to this folder. */
#pragma once

#include "common/base/pb.h"
#include "common/conf/conf.h"
#include "proto/envelope.pb-c.h"

typedef struct session session;

/* Tries each FeddHost, from the one at first_host round. Gives up on a host that says nothing for timeout seconds. */
session *session_open(const struct conf *conf, unsigned first_host, unsigned timeout, GError **err);
void session_close(session *link);

/* Whether fedd has closed it since the last exchange. */
bool session_is_closed(const session *link);

/* The reply, in pool. After a failure the session is of no more use; ERR__UNREACHABLE means that another may be. */
Envelope *session_exchange(session *link, arena *pool, GBytes *request, GError **err);

/* The reply that follows an interim one. */
Envelope *session_read_reply(session *link, arena *pool, GError **err);

/* Sends the query that is likely to come next, once between exchanges. If another comes, its reply is thrown away. */
void session_prefetch(session *link, GBytes *request);
