/* What skerry site init does for the host when root runs it. Whatever exists is left as it is. */
#pragma once

#include "cli/site/request.h"

/* Makes slurm.conf, the folders that SlurmUser could not, and with --database the database and slurmdbd.conf. */
bool host_prepare(const struct request *request, GError **err);
