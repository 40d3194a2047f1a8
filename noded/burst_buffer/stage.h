/* Carries out one BufferOrder, in a process of its own. Like a shepherd it stays root, and leaves every path that a
 * user controls to a child that has become that user. */
#pragma once

#define STAGE_OPTION "--stage"

/* The order is the file on standard input, and the reason for a failure goes to standard output. It must lead a process
 * group. Returns the exit status. */
int stage_main(void);
