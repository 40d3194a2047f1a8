/* The history of several clusters as one series in order of job id, with two pages of each in memory at a time. */
#pragma once

#include "common/client/client.h"
#include "proto/history.pb-c.h"

/* Returns false, with err set, to stop. The job and its page last until then. It must not use the link. */
typedef bool (*history_visitor)(void *context, const HistoryPage *page, const JobHistory *job, GError **err);

bool history_merge(client *link, const HistoryQuery *query, history_visitor visit, void *context, GError **err);
