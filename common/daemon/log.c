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

static bool is_first_this_minute(const char *text)
{
    static GMutex lock;
    static GHashTable *written;
    static int64_t emptied_at;
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    const int64_t now = g_get_monotonic_time();

    if (!written || now - emptied_at > G_TIME_SPAN_MINUTE) {
        g_clear_pointer(&written, g_hash_table_unref);
        written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        emptied_at = now;
    }
    return g_hash_table_add(written, g_strdup(text));
}

void log_recurring_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (is_first_this_minute(text))
        log_error("%s", text);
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
