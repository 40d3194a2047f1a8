#include "cli/option/times.h"

#include <time.h>

#include "common/text/timestamp.h"

bool option_past_time(const struct option_use *use, GError **err)
{
    int64_t now = time(NULL);
    int64_t *when = use->field;

    if (!timestamp_parse(use->value, now, TIMESTAMP_PAST, when, err))
        return false;
    return *when <= now || error_set(err, ERR__BAD_INPUT, "\"%s\" is in the future", use->value);
}
