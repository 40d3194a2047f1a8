/* skerry-step: the fork server and the shepherds that it forks. Under other names it is savefile and cleanup. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text/lines.h"
#include "noded/burst_buffer/stage.h"
#include "noded/forkserver/forkserver.h"
#include "noded/forkserver/request.h"
#include "noded/job/cleanup.h"
#include "noded/spool/order.h"

static bool serve(int argc, char **argv, GError **err)
{
    if (argc != 3)
        return error_set(err, ERR__BAD_INPUT,
                         "skerry-noded starts this program; by hand it takes only --end-all SPOOL");
    if (strcmp(argv[1], "--end-all") == 0)
        return order_abandon_all(argv[2], err);
    closefrom(FORKSERVER_DESCRIPTOR + 1);
    umask(S_IWGRP | S_IWOTH);
    g_autofree char *text = lines_read_descriptor(STDIN_FILENO, argv[1], READER_MAX_BYTES, err);
    g_autoptr(slurm_conf) conf = text ? conf_load_source((struct conf_source){argv[1], text}, err) : NULL;
    struct machine *machine = conf ? machine_load(conf, err) : NULL;
    struct spool *spool = machine ? spool_open(argv[2], err) : NULL;
    bool served = spool && spool_lock_shared(spool, err) && forkserver_run(machine, spool, err);
    g_clear_pointer(&machine, machine_free);
    g_clear_pointer(&spool, spool_free);
    return served;
}

int main(int argc, char **argv)
{
    const char *name = basename(argv[0]);
    g_autoptr(GError) err = NULL;
    g_set_prgname(name);
    if (!cleanup_is_command(name) && argc == 2 && strcmp(argv[1], STAGE_OPTION) == 0)
        return stage_main();
    if (cleanup_is_command(name) ? cleanup_run_command(name, argv + 1, &err) : serve(argc, argv, &err))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "%s: error: %s\n", name, err->message);
    return EXIT_FAILURE;
}
