#include "common/base/error.h"

#include <errno.h>
#include <sys/wait.h>

static const char *const phrases[] = {
    [ERR__DENIED] = "Access/permission denied",
    [ERR__CREDENTIAL] = "Invalid authentication credential",
    [ERR__UNREACHABLE] = "Unable to contact slurm controller (connect failure)",
    [ERR__TIMED_OUT] = "Socket timed out on send/recv operation",
    [ERR__RATE_LIMIT] = "Resource temporarily unavailable",
    [ERR__INVALID_CLUSTER] = "Invalid cluster name",
    [ERR__INCOMPATIBLE] = "Incompatible versions of client and server code",
    [ERR__INVALID_JOB] = "Invalid job id specified",
    [ERR__INVALID_PARTITION] = "Invalid partition name specified",
    [ERR__INVALID_ACCOUNT] = "Invalid account or account/partition combination specified",
    [ERR__INVALID_QOS] = "Invalid qos specification",
    [ERR__INVALID_WCKEY] = "Invalid wckey specification",
    [ERR__INVALID_NODE] = "Invalid node name specified",
    [ERR__INVALID_FEATURE] = "Invalid feature specification",
    [ERR__INVALID_GRES] = "Invalid generic resource (gres) specification",
    [ERR__INVALID_LICENSE] = "Invalid license specification",
    [ERR__INVALID_ARRAY] = "Invalid job array specification",
    [ERR__INVALID_DEPENDENCY] = "Job dependency problem",
    [ERR__INVALID_TIME_LIMIT] = "Requested time limit is invalid (missing or exceeds some limit)",
    [ERR__INVALID_NODE_COUNT] = "Node count specification invalid",
    [ERR__INVALID_RESERVATION] = "Requested reservation is invalid",
    [ERR__INVALID_CLUSTER_FEATURE] = "Invalid cluster feature specification",
    [ERR__CIRCULAR_DEPENDENCY] = "Circular job dependency",
    [ERR__NODE_CONFIGURATION] = "Requested node configuration is not available",
    [ERR__ACCOUNTING_POLICY] = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
    [ERR__PARTITION_UNAVAILABLE] = "Required partition not available (inactive or drain)",
    [ERR__RESERVATION_IN_USE] = "Requested reservation is in use",
    [ERR__RESERVATION_DENIED] = "Access denied to requested reservation",
    [ERR__QUEUE_FULL] = "Resource temporarily unavailable",
    [ERR__INVALID_BURST_BUFFER] = "Invalid burst buffer request",
    [ERR__JOB_NOT_PENDING] = "Job is no longer pending execution",
    [ERR__JOB_PENDING] = "Job is pending execution",
    [ERR__JOB_FINISHED] = "Job/step already completing or completed",
    [ERR__DISABLED] = "Requested operation is presently disabled",
    [ERR__NODES_BUSY] = "Requested nodes are busy",
    [ERR__TOO_MANY_CPUS] = "More processors requested than permitted",
};

GQuark error_domain(void)
{
    return g_quark_from_static_string("skerry");
}

bool error_set(GError **err, Err code, const char *format, ...)
{
    if (!err)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(err, g_error_new_valist(error_domain(), code, format, arguments));
    va_end(arguments);
    return false;
}

bool error_set_errno(GError **err, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *action = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(err, ERR__SYSTEM, "%s: %s", action, cause);
}

bool error_prefix(GError **err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *prefix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_prefix_error(err, "%s: ", prefix);
    return false;
}

bool error_check_status(int status, GError **err)
{
    if (WIFSIGNALED(status))
        return error_set(err, ERR__SYSTEM, "killed by signal %d", WTERMSIG(status));
    return status == 0 || error_set(err, ERR__SYSTEM, "exit status %d", WEXITSTATUS(status));
}

Err error_code(const GError *err)
{
    return err->domain == error_domain() ? (Err)err->code : ERR__SYSTEM;
}

char *error_describe(const GError *err)
{
    size_t code = error_code(err);
    const char *phrase = code < G_N_ELEMENTS(phrases) ? phrases[code] : NULL;
    return phrase ? g_strdup_printf("%s: %s", phrase, err->message) : g_strdup(err->message);
}
