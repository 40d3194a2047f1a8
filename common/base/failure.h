/* An error as it travels between programs. */
#pragma once

#include "common/base/pb.h"
#include "proto/envelope.pb-c.h"

Failure *failure_of(const GError *err, arena *pool);
