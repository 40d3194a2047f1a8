/* Who is at the other end of a TCP connection on this host. PMIx believes the uid that a client states. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Asks the kernel whether that user made the peer's socket. For IPv4. */
bool peer_is_user(int connection, uid_t uid);
