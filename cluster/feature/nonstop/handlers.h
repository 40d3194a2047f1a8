/* What snonstop asks of a controller. */
#pragma once

#include "cluster/base/request.h"

request_handler handle_nonstop_order;
request_handler handle_nonstop_show;
