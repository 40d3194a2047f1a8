/* Who a person is on this host. Look-ups may block on a directory service, so they belong on a worker thread. Each
 * answer is remembered for a minute. */
#pragma once

#include "common/base/pb.h"
#include "proto/envelope.pb-c.h"

typedef struct caller_cache caller_cache;

caller_cache *caller_cache_new(void);
void caller_cache_free(caller_cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(caller_cache, caller_cache_free)

/* Never blocks. In pool; NULL unless the answer is remembered. */
Caller *caller_recall(caller_cache *cache, arena *pool, uint32_t uid, uint32_t gid);
Caller *caller_recall_name(caller_cache *cache, arena *pool, const char *user);

/* The result is in pool. NULL, with ERR__DENIED, if this host knows no such user. */
Caller *caller_with_ids(caller_cache *cache, arena *pool, uint32_t uid, uint32_t gid, GError **err);
Caller *caller_with_name(caller_cache *cache, arena *pool, const char *user, GError **err);
