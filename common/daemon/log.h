/* A daemon's log: one line per event, with its time and level. Safe on any thread. Control characters are
 * neutralised, so text that users chose can be logged as it is. */
#pragma once

#include <glib.h>

void log_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_info(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For a trouble that comes again with every repeat of a message: the same line is written once a minute at most. */
void log_recurring_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Silent until log_enable_debug is called. */
void log_debug(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Lines go to standard error, unless they are sent to syslog. Call these before starting any thread. */
void log_enable_debug(void);
void log_to_syslog(void);
