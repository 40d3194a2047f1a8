/* The files of a cluster's configuration that its nodes read, in a form that can be sent and compared: each has its
 * Includes written out, and no comments or blank lines. */
#pragma once

#include "common/conf/conf.h"
#include "proto/conf.pb-c.h"

struct conf_files {
    ConfFiles *texts;
    ConfDigests *digests;
    const char *failure; /* why texts lacks a file that exists and that nodes need; or NULL */
};

/* slurm.conf as it was loaded, and those beside it. In conf's pool. */
const struct conf_files *conf_files_read(const struct conf *conf);

/* The first of the controller's files that decides how jobs run, and that a node lacks or has otherwise; or NULL. A
 * file that the controller lacks is the node's own affair. */
const char *conf_files_find_stale(const ConfDigests *controller, const ConfDigests *node);

/* Whether both have the same files, all alike. */
bool conf_files_are_same(const ConfDigests *one, const ConfDigests *other);
