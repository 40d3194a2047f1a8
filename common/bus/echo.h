/* Tells a daemon whether it could hear every other daemon of its site, so that it can tell their silence from its own
 * deafness. It sends itself an echo through each server of the bus, on a connection of its own to that server. */
#pragma once

#include "common/bus/bus.h"

typedef struct bus_echo bus_echo;

/* The settings are those of the daemon's bus, at which the echoes arrive as BUS_ECHO. NULL, with err set, if the login
 * cannot be read. */
bus_echo *bus_echo_open(uv_loop_t *loop, const struct bus_settings *settings, GError **err);

/* The loop must run once more to finish. */
void bus_echo_close(bus_echo *echo);

/* Borrows the message. */
void bus_echo_receive(bus_echo *echo, const struct message *message);

/* Whether, at any time since the last call, a daemon that was alive may have had no way to be heard. */
bool bus_echo_was_deaf(bus_echo *echo);
