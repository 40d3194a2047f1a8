/* What skerry site init does for the host when root runs it. Whatever exists is left as it is. */
#pragma once

#include "cli/site/request.h"

/* Changes nothing. Loads slurm.conf or, if there is none, the one that is to be written, whose text it then gives too.
 * The caller frees the result. */
struct conf *host_plan_conf(const struct request *request, const char **new_text, GError **err);

/* Makes slurm.conf from new_text, the folders that SlurmUser could not, and with --database the database and
 * slurmdbd.conf. new_text and hub_folder may be NULL. */
bool host_prepare(const struct request *request, const char *new_text, const char *hub_folder, GError **err);
