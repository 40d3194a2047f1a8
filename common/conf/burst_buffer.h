/* burst_buffer.conf. */
#pragma once

#include "common/base/bitmap.h"
#include "common/conf/setting.h"

enum buffer_type {
    BUFFERS_NONE,
    BUFFERS_DATAWARP,
};

enum buffer_flag {
    BUFFERS_ENABLE_PERSISTENT = 1 << 0,
    BUFFERS_PRIVATE_DATA = 1 << 1,
};

/* Sizes are megabytes, and times seconds. */
struct buffer_conf {
    enum buffer_type type; /* from slurm.conf */
    const char *directory; /* NULL if the cluster has no burst buffers */
    uint64_t capacity;
    uint64_t granularity;
    const char *pool;
    const char *nodes;
    bitmap *staging_nodes; /* those, by their places in the conf; NULL without a directory */
    const char *allow_users;
    const char *deny_users;
    unsigned flags; /* enum buffer_flag */
    uint32_t stage_in_timeout;
    uint32_t stage_out_timeout;
    uint32_t other_timeout;
};

extern const struct setting_word buffer_type_words[];
extern const struct setting buffer_settings[];

/* Reads the file beside slurm.conf, if that asks for burst buffers. */
struct conf;
bool buffer_conf_load(struct conf *conf, GError **err);

/* Whether AllowUsers and DenyUsers let this user have one. */
bool buffer_conf_admits(const struct buffer_conf *buffers, const char *user, uint32_t uid);
