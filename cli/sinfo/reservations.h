/* sinfo -T. */
#pragma once

#include "cli/report/report.h"

bool sinfo_list_reservations(const struct report_options *options, GError **err);
