/* sinfo -T. */
#pragma once

#include "cli/view/report.h"

bool sinfo_list_reservations(const struct report_options *options, GError **err);
