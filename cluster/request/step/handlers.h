/* The requests of srun, sattach, sstat and sbcast. */
#pragma once

#include "cluster/base/request.h"

request_handler handle_step_create;
request_handler handle_step_wait;
request_handler handle_step_call;
