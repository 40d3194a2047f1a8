/* The file of srun --multi-prog: lines of "RANKS PROGRAM [ARGUMENT...]", where RANKS is like "0-3,7" or "*". */
#pragma once

#include "common/base/pb.h"
#include "proto/stream.pb-c.h"

/* Adds a program to the setup for each line. */
bool multi_prog_read(const char *path, TaskSetup *setup, arena *pool, GError **err);
