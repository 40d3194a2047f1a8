/* The answer to skerry why. */
#pragma once

#include "cluster/base/request.h"

request_handler why_handle;
