/* The tasks were given the address of the shepherd's socket before there was a PMIx server, and the library will only
 * listen on a socket of its own. This relays each connection from the one to the other. Both admit only the job's user.
 */
#pragma once

#include <stdint.h>

/* Works on threads of its own, for as long as the process lives. */
void proxy_start(uint16_t server_port);
