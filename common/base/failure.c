#include "common/base/failure.h"

Failure *failure_of(const GError *err, arena *pool)
{
    Failure *failure = PB_NEW(pool, failure);
    failure->code = error_code(err);
    failure->message = arena_strdup(pool, err->message);
    return failure;
}
