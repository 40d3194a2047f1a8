/* slurmdbd.conf, parsed. */
#pragma once

#include "common/conf/setting.h"
#include "common/state/database.h"

/* How long after its end each kind of record is kept, as PostgreSQL writes an interval; NULL is for ever. */
struct retention {
    const char *jobs;
    const char *steps;
    const char *events;
};

struct dbd_conf {
    struct db_settings storage;
    struct retention retention;
    const char *parameters;
    unsigned private_data; /* enum private_flag: for every cluster, besides its own */
    const char *slurm_user;
    const char *site_name;
    const char *bus_host;
    uint32_t bus_port;
    const char *bus_logins;
};

extern const struct setting dbd_settings[];

/* In pool. What is amiss with a key is added to found, for the caller to check. */
struct dbd_conf *dbd_conf_load(arena *pool, const char *path, findings *found, GError **err);

/* Every key with its value, as setting_list gives them, but without the password. */
struct conf_pair *dbd_conf_list(const struct dbd_conf *conf, arena *pool);
