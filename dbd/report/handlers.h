/* What sacct and sreport ask. */
#pragma once

#include "dbd/server/request.h"

bool report_list_history(struct request *request, GError **err);
bool report_list_usage(struct request *request, GError **err);
