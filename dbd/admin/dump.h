/* One cluster's policy, in the form that Slurm writes and loads. */
#pragma once

#include "dbd/catalog/catalog.h"

/* In the catalog's pool. */
const char *dump_write(policy_catalog *catalog, const struct record *cluster);
