/* Signals as events, for commands that hold an allocation. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Whether the signal must be left alone: SIGHUP, under nohup. */
bool signals_must_stay_ignored(int number);

/* Blocks a list of signals that ends with 0, and returns a descriptor that is readable when one has come. */
int signals_catch(const int *numbers, sigset_t *before);
int signals_read(int descriptor);
