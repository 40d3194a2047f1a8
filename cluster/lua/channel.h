/* Messages between the controller and skerry-lua, over a socket that blocks. */
#pragma once

#include "common/base/pb.h"

/* Both fail with ERR__TIMED_OUT if the socket has a timeout, and that passes. */
bool channel_send(int socket, const void *message, GError **err);
void *channel_receive(int socket, const ProtobufCMessageDescriptor *type, arena *pool, GError **err);
