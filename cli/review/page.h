/* The review as one HTML file that needs nothing else. Its script draws the figures that --json prints. */
#pragma once

#include "cli/review/tables.h"

bool page_print(const Review *review, FILE *stream, GError **err);
