/* The X11 display that $DISPLAY names, for --x11. */
#pragma once

#include "common/base/pb.h"

/* The display's MIT-MAGIC-COOKIE-1, as xauth knows it, in pool. Fails if the display cannot be reached. */
bool x11_read_cookie(ProtobufCBinaryData *cookie, arena *pool, GError **err);

/* A tunnel_opener, which needs no context. */
int x11_connect(void *context);
