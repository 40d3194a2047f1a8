/* The options of "skerry events", and the events that they choose. */
#pragma once

#include "common/base/pb.h"
#include "proto/event.pb-c.h"
#include "proto/job.pb-c.h"

struct events_options {
    EventQuery query; /* without its start */
    JobFilter named;  /* its jobs alone */
    const char *clusters;
    const char *cursor;
    int64_t since; /* negative unless it is given */
    bool oldest;
    bool no_follow;
    uint32_t count; /* 0 for no limit */
};

bool events_options_parse(struct events_options *options, char **arguments, arena *pool, GError **err);

/* Adds a value that a text field of the events may have. */
void events_options_choose(struct events_options *options, const char *field, const char *value, arena *pool);

/* A controller chooses by whole jobs. This says whether one of its events is about the tasks or component named. */
bool events_options_cover(const struct events_options *options, const Event *event);
