/* Lists of trackable resources, such as "cpu=4,mem=2G,gres/gpu=1". A name occurs once in a list. */
#pragma once

#include "common/base/pb.h"
#include "proto/resource.pb-c.h"

/* What "cpu=-1" parses to: the limit is to be removed. */
#define TRES_UNLIMITED UINT64_MAX

/* The longest list that is parsed. */
#define TRES_MAX_NAMES 1024

struct tres_list {
    size_t count;
    Tres **items;
};

/* A message's repeated Tres field as a list, and the reverse. Neither copies. */
#define TRES_LIST(message, field) ((struct tres_list){(message)->n_##field, (message)->field})
#define TRES_STORE(message, field, list) ((message)->n_##field = (list).count, (message)->field = (list).items)

/* NULL, or 0, if the list lacks that name. */
Tres *tres_find(struct tres_list list, const char *name);
uint64_t tres_count(struct tres_list list, const char *name);

/* These change a list that began empty or came from this file. They copy the name into pool. */
void tres_set(arena *pool, struct tres_list *list, const char *name, uint64_t count);
void tres_add(arena *pool, struct tres_list *list, const char *name, uint64_t count);
void tres_add_all(arena *pool, struct tres_list *list, struct tres_list more);

/* Zero of each resource that is always tracked. */
struct tres_list tres_built_in(arena *pool);

/* The name in lower case, in pool. NULL, with err set, unless it is built in, like "cpu", or of a known type, like
 * "gres/gpu:a100". */
const char *tres_parse_name(arena *pool, const char *text, GError **err);

/* Counts may end in K, M, G, T or P; memory is megabytes. The last mention of a name wins. */
bool tres_parse(arena *pool, const char *text, struct tres_list *list, GError **err);

enum tres_order {
    TRES_QUEUE_ORDER,      /* cpu=8,mem=800M,node=2,billing=8, as in squeue and scontrol */
    TRES_ACCOUNTING_ORDER, /* billing=8,cpu=8,mem=800M,node=2, as in sacct and sacctmgr */
    TRES_BARE_NUMBERS,     /* cpu=8,mem=800,node=2,billing=8, as in sshare */
};

/* The caller frees the text. */
char *tres_format(struct tres_list list, enum tres_order order);

/* Like strcmp, for names in the queue's order. */
int tres_compare_names(const char *left, const char *right);

/* Whether counts of this resource are megabytes. */
bool tres_is_megabytes(const char *name);
