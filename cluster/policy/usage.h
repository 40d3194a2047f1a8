/* What each association and QOS has used so far, here and on the other members of the federation.
 *
 * The values are dbd's whenever it sends them. For this cluster the rates are the controller's own, changed as its jobs
 * start and stop, so its counters go on growing rightly while dbd is away. */
#pragma once

#include "cluster/base/state.h"
#include "common/policy/tree.h"

/* The counters of one association or one QOS on one cluster. It lasts as long as the core. */
struct consumer;

struct past_usage *past_usage_new(void);
void past_usage_free(struct past_usage *past_usage);

/* On this cluster. An association's names have no QOS, and a QOS's nothing else. */
struct consumer *past_usage_own(const struct core *core, struct policy_names names);

/* From now on, the counter of that name, which is interned, grows faster or slower by so much a second. */
void consumer_change_rate(struct core *core, struct consumer *consumer, const char *counter, double change);

/* In resource-seconds, as of now. */
double consumer_value(const struct core *core, const struct consumer *consumer, const char *counter);

/* Each node's usage for fairshare, summed over the clusters that count here. The caller frees the array. */
double *past_usage_by_association(const struct core *core, const struct tree *tree);

/* Whether, since the last call, that usage may have changed in other ways than by decay. */
bool past_usage_take_news(struct core *core);

void past_usage_learn(struct core *core, const UsageCounters *counters);

/* Stores the consumers that have changed, and takes one of those records back. */
void past_usage_save(struct core *core);
void past_usage_restore(struct core *core, const UsageCounters *stored);
