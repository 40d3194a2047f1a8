/* srun --x11: a display on the node's loopback address, whose connections are carried to srun's own. */
#pragma once

#include "noded/service/service.h"

extern const struct service x11_service;
