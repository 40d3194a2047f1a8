/* When the certificates that the site depends on expire. */
#pragma once

#include "proto/cluster.pb-c.h"

struct certificates {
    const char *logins; /* the folder */
    uint64_t stale_at;
    int64_t link_end; /* 0 if the folder has none, as is the next */
    int64_t hub_end;
};

/* Fills in the listing's. now is in milliseconds, on a steady clock. */
void certificates_list(struct certificates *known, Directory *listing, uint64_t now);
