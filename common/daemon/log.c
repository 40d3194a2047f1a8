/* Formats log lines, and writes each in one piece so that threads do not interleave. */
#include "common/daemon/log.h"

#include <stdbool.h>
#include <stdio.h>
#include <syslog.h>
#include <time.h>

#include "common/text/printable.h"

static bool debugging;
static bool using_syslog;

static void write_stamped(const char *level, const char *text)
{
    const int64_t now = g_get_real_time();
    const time_t seconds = now / G_USEC_PER_SEC;
    struct tm local;
    char stamp[32];

    (void)strftime(stamp, sizeof stamp, "%FT%T", localtime_r(&seconds, &local));
    g_autofree char *line = g_strdup_printf("[%s.%03d] %s: %s\n", stamp, (int)(now / 1000 % 1000), level, text);
    (void)fputs(line, stderr);
}

G_GNUC_PRINTF(3, 0) static void write_line(int priority, const char *level, const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *text = printable_copy(raw);

    if (using_syslog)
        syslog(LOG_DAEMON | priority, "%s: %s", level, text);
    else
        write_stamped(level, text);
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_ERR, "error", format, arguments);
    va_end(arguments);
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_INFO, "info", format, arguments);
    va_end(arguments);
}

void log_debug(const char *format, ...)
{
    if (!debugging)
        return;
    va_list arguments;
    va_start(arguments, format);
    write_line(LOG_DEBUG, "debug", format, arguments);
    va_end(arguments);
}

void log_enable_debug(void)
{
    debugging = true;
}

void log_to_syslog(void)
{
    using_syslog = true;
}
