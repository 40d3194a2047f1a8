/* Tells the PMIx library where a world's ranks are, and which of them may connect here. */
#pragma once

#include <pmix_server.h>

#include "proto/pmix.pb-c.h"

pmix_status_t layout_register(const PmixWorld *world);
