/* What dbd does for skerry review and skerry whatif. */
#pragma once

#include "dbd/server/request.h"

bool review_handle_figures(struct request *request, GError **err);
bool review_handle_scenario(struct request *request, GError **err);
