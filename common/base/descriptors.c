#include "common/base/descriptors.h"

#include <glib.h>
#include <sys/resource.h>

unsigned descriptors_raise_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur, G_MAXUINT);
}
