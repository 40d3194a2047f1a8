/* The tasks were told of the shepherd's socket before there was a server, and the library will only listen on one of
 * its own. This carries each connection from the one to the other. */
#pragma once

#include <stdint.h>

/* Works on threads of its own, for as long as the process lives. */
void usher_start(uint16_t server_port);
