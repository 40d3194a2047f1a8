/* The Standard Workload Format, in which sites publish their job logs: a line of 18 numbers for each job, after
 * header lines that begin with a semicolon. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

#define SWF_MAX_BYTES (1 << 30)
#define SWF_MAX_VALUE 4000000000

/* Any field but the submit time may be this. */
#define SWF_UNKNOWN (-1)

enum swf_status {
    SWF_FAILED = 0,
    SWF_COMPLETED = 1,
    SWF_CANCELLED = 5, /* those in between mark one part of a job that also has a line as a whole */
};

/* In the order of the columns. Times are seconds, and memory is kilobytes for each processor. */
struct swf_job {
    int64_t number;
    int64_t submit_time; /* from the trace's start */
    int64_t wait;
    int64_t run_time;
    int64_t processors;
    int64_t cpu_time; /* the mean of its processors' */
    int64_t memory;
    int64_t requested_processors;
    int64_t requested_time;
    int64_t requested_memory;
    int64_t status;
    int64_t user;
    int64_t group;
    int64_t program;
    int64_t queue;
    int64_t partition;
    int64_t preceding_job;
    int64_t think_time;
    unsigned line;
};

typedef struct swf_trace {
    int64_t start_time; /* these three are from the header, or SWF_UNKNOWN */
    int64_t max_nodes;
    int64_t max_processors;
    GArray *jobs; /* of struct swf_job, as written, without the lines for parts of jobs */
} swf_trace;

/* The caller owns the result. NULL, with an error that names the line, if it is malformed. Fractions are dropped. */
swf_trace *swf_read(const char *path, GError **err);
void swf_free(swf_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(swf_trace, swf_free)

/* Those that the job had or, if the trace does not say, those that it asked for. Not positive if it says neither. */
int64_t swf_processors(const struct swf_job *job);
