/* Errors are GErrors whose code is an Err, so that they cross the wire unchanged. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "proto/error.pb-c.h"

GQuark error_domain(void);

/* Sets *err, unless err is NULL. Returns false, so that a failure is one statement. */
bool error_set(GError **err, Err code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Likewise, with ERR__SYSTEM and errno's text after a colon. */
bool error_set_errno(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts the formatted text and a colon before *err's message. Returns false. */
bool error_prefix(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Says how a process ended, given its status from wait, unless it succeeded. */
bool error_check_status(int status, GError **err);

/* An error from another library counts as ERR__SYSTEM. */
Err error_code(const GError *err);

/* What a person reads: the phrase that scripts know from Slurm, if the code has one, then the cause.
 * The caller frees it. */
char *error_describe(const GError *err);
