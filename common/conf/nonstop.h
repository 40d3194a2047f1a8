/* nonstop.conf, which lies beside slurm.conf: what a job may do when its nodes fail. */
#pragma once

#include "common/conf/setting.h"

struct conf;

struct spare_count {
    const char *partition;
    uint32_t nodes;
};

struct spare_counts {
    size_t count;
    struct spare_count *items;
};

struct nonstop_conf {
    struct spare_counts hot_spares;
    uint32_t max_replacements; /* for one job, over all its runs */
    uint32_t delay_minutes;
    uint32_t drop_minutes;
    uint32_t extend_minutes;
    const char *drain_allow; /* comma lists of users' names or ids */
    const char *drain_deny;
    uint32_t debug;
};

extern const struct setting nonstop_settings[];

/* Fills conf->nonstop from text or, if that is NULL, from the file, which need not exist. Adds to conf->findings. */
bool nonstop_conf_load(struct conf *conf, const char *text, GError **err);

bool nonstop_conf_lets_drain(const struct nonstop_conf *nonstop, const char *user, uint32_t uid);
