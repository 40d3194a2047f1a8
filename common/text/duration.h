/* Lengths of time, written as Slurm writes time limits: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S or UNLIMITED. */
#pragma once

#include "common/text/number.h"

enum duration_style {
    DURATION_SHORT, /* 0:05, 30:00, 2:00:00, 1-00:00:00, as in squeue and sinfo */
    DURATION_FULL,  /* 00:00:05, 00:30:00, 1-00:00:00, as in scontrol and sacct */
};

/* Both give UNLIMITED for no limit. Minutes are rounded up. Zero stays zero. */
bool duration_parse_minutes(const char *text, uint32_t *minutes, GError **err);
bool duration_parse_seconds(const char *text, uint32_t *seconds, GError **err);

/* The caller frees the text. A negative time is "INVALID". */
char *duration_format(int64_t seconds, enum duration_style style);

/* Likewise; UNLIMITED is written as that word. */
char *duration_format_minutes(uint32_t minutes, enum duration_style style);
