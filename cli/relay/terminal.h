/* The user's terminal, while it stands in for a task's. */
#pragma once

#include "proto/stream.pb-c.h"

/* 24 by 80 if standard input is no terminal. */
WindowSize terminal_size(void);

/* Passes every key through untouched, until terminal_restore. Neither does anything without a terminal. */
void terminal_make_raw(void);
void terminal_restore(void);
