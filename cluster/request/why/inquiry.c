#include "cluster/request/why/inquiry.h"

#include <inttypes.h>

#include "cluster/policy/policy.h"
#include "cluster/select/shape.h"
#include "common/text/duration.h"
#include "common/text/timestamp.h"

Cause *inquiry_add(const struct inquiry *inquiry, const char *reason, enum persistence persistence, const char *format,
                   ...)
{
    Cause *cause = PB_NEW(inquiry->pool, cause);
    va_list arguments;
    va_start(arguments, format);
    cause->text = arena_adopt(inquiry->pool, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    cause->reason = reason;
    cause->partition = inquiry->partition ? inquiry->partition->conf->name : NULL;
    PB_SET(cause, lasting, persistence == LASTING);
    PB_ADD(inquiry->pool, inquiry->prospect, causes, cause);
    return cause;
}

bool inquiry_hides(const struct inquiry *inquiry, uint32_t kinds)
{
    return !policy_reveals(inquiry->core, inquiry->asker, inquiry->core->conf->private_data, kinds, NULL, NULL);
}

const struct partition *inquiry_partition_of(const struct inquiry *inquiry, size_t component)
{
    return component == 0 ? inquiry->partition : inquiry->job->components[component].spec->shape->partitions->pdata[0];
}

const char *inquiry_time(const struct inquiry *inquiry, int64_t when)
{
    return arena_adopt(inquiry->pool, timestamp_format_in_zone(inquiry->core->time_zone, when));
}

const char *inquiry_minutes(const struct inquiry *inquiry, uint32_t minutes)
{
    return arena_adopt(inquiry->pool, duration_format_minutes(minutes, DURATION_FULL));
}

const char *inquiry_count(const struct inquiry *inquiry, uint64_t count, const char *noun)
{
    return arena_printf(inquiry->pool, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *inquiry_label(const struct inquiry *inquiry)
{
    return inquiry->job->status.has_array_task ? job_label(inquiry->job, inquiry->pool)
                                               : arena_printf(inquiry->pool, "%u", job_id(inquiry->job));
}
