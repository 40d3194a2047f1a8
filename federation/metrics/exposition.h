/* A snapshot in Prometheus's text format. A metric is a row of a table. */
#pragma once

#include "federation/metrics/collector.h"

#define EXPOSITION_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* now is in seconds since the epoch. The caller frees the text. */
GString *exposition_write(const struct snapshot *snapshot, int64_t now);
