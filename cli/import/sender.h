/* Takes the jobs of a file to dbd in batches, and keeps count of what became of each row. */
#pragma once

#include "common/client/client.h"
#include "proto/import.pb-c.h"

typedef struct sender sender;

/* Borrows the link and the file's name. */
sender *sender_new(client *link, const char *file);
void sender_free(sender *out);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sender, sender_free)

/* Where to build the next job or step. Adding one may replace the pool. */
arena *sender_pool(const sender *out);

/* The serial of a job, from the two parts of its id (12 and 3 in 12_3) and its submit time. */
uint64_t sender_serial(uint32_t leader, uint32_t part, int64_t submit_time);

/* These fail only if dbd does. The name of the cluster must last as long as the sender. */
bool sender_add_job(sender *out, const char *cluster, unsigned line, JobView *job, GError **err);
bool sender_add_step(sender *out, const char *cluster, StepView *step, GError **err);

void sender_refuse(sender *out, unsigned line, const char *reason);
void sender_skip_waiting(sender *out);

/* Sends the rest, has dbd put its sums right, and prints the counts. It fails if any row was refused. The size of the
 * machine is 0 if it is unknown. */
bool sender_finish(sender *out, uint64_t cpus, GError **err);
