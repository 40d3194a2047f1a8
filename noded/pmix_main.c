/* skerry-pmix: the PMIx server for one step on one node. It runs as the job's user, until its shepherd hangs up. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "noded/pmix/server.h"

int main(void)
{
    g_autoptr(GError) err = NULL;
    (void)signal(SIGPIPE, SIG_IGN);
    if (!server_run(&err))
        (void)fprintf(stderr, "skerry-pmix: error: %s\n", err->message);
    /* The library's threads are still at work, so nothing is torn down under them. */
    _exit(err ? EXIT_FAILURE : EXIT_SUCCESS);
}
