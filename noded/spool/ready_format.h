/* The format of a job's ready file, which the extern step writes in the spool's jobs folder and pam_skerry reads:
 * entries that each end with NUL and start with one of these letters. The first is the user. */
#pragma once

enum ready_entry {
    READY_USER = 'u',        /* the uid */
    READY_CGROUP = 'c',      /* a file to write a process id to */
    READY_PRIVATE_TMP = 't', /* a source for private_tmp_enter, in its order */
    READY_VARIABLE = 'v',    /* NAME=value */
};
