/* A cluster's nodes, each drawn as the letter of the job that is on it, and a legend of the jobs. */
#pragma once

#include "common/client/listing/listing.h"

/* Asks the cluster. The caller frees the text, whose lines are meant for that many columns. NULL on failure. */
char *chart_draw(struct source from, unsigned columns, bool no_header, GError **err);
