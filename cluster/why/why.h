/* The answer to skerry why. */
#pragma once

#include "cluster/core/request.h"

request_handler why_handle;
