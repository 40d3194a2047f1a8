/* skerry backup and skerry restore. */
#include <sys/stat.h>

#include "cli/backup/backup.h"
#include "cli/command/command.h"
#include "cli/option/option.h"
#include "common/conf/conf.h"

static const struct option_row options[] = {
    {"conf", 'f', "FILE", option_text, offsetof(struct backup, dbd_conf),
     "for the database: slurmdbd.conf, if it is not beside slurm.conf"},
    {0},
};

struct operation {
    const struct option_syntax *syntax;
    backup_action *controller;
    backup_action *database;
};

#define OPERANDS "controller|database FILE"

const struct option_syntax backup_syntax = {
    .operands = OPERANDS,
    .summary = "Copy the store of this cluster's running controller, or the database, to FILE.",
    .tables = {{options}},
    .epilogue = "Run it as SlurmUser, on the host of the controller or of skerry-dbd.",
};

const struct option_syntax restore_syntax = {
    .operands = OPERANDS,
    .summary = "Replace the store of this cluster's controller, or the database, with the backup in FILE.",
    .tables = {{options}},
    .epilogue = "First stop the cluster's controllers, or every skerry-dbd. The rest of the system must be running.",
};

static const struct operation backing_up = {&backup_syntax, controller_back_up, database_back_up};
static const struct operation restoring = {&restore_syntax, controller_restore, database_restore};

static bool run(const struct operation *operation, char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct backup backup = {.pool = pool};
    char **operands = option_parse(operation->syntax, arguments, &backup, pool, err);

    if (!operands)
        return false;
    const bool is_controller = g_strcmp0(operands[0], "controller") == 0;
    if (g_strv_length(operands) != 2 || (!is_controller && !g_str_equal(operands[0], "database")))
        return error_set(err, ERR__BAD_INPUT, "expected " OPERANDS);
    if (is_controller && backup.dbd_conf)
        return error_set(err, ERR__BAD_INPUT, "--conf is for the database: SLURM_CONF chooses the controller");
    g_autofree char *conf_folder = g_path_get_dirname(conf_default_path());
    if (!backup.dbd_conf)
        backup.dbd_conf = arena_printf(pool, "%s/slurmdbd.conf", conf_folder);
    backup.file = arena_adopt(pool, g_canonicalize_filename(operands[1], NULL));

    /* Backups hold users' scripts and environments. */
    umask(077);
    return (is_controller ? operation->controller : operation->database)(&backup, err);
}

int backup_main(char **arguments, GError **err)
{
    return run(&backing_up, arguments, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int restore_main(char **arguments, GError **err)
{
    return run(&restoring, arguments, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
