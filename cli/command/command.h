/* The commands' entry points, and how a command reports trouble. */
#pragma once

#include "cli/option/option.h"
#include "common/client/client.h"

/* Takes the words after the command's name, ended by NULL, and returns the exit status. If it sets err, that is
 * reported once it has returned. The command's name is g_get_prgname(). */
typedef int command_main(char **arguments, GError **err);

command_main sbatch_main, srun_main, salloc_main, sattach_main, sbcast_main, sstat_main, snonstop_main, scancel_main;
extern const struct option_syntax sbatch_syntax, srun_syntax, salloc_syntax, sattach_syntax, sbcast_syntax,
    sstat_syntax, snonstop_syntax, scancel_syntax;

command_main squeue_main, sinfo_main, scontrol_main, strigger_main;
extern const struct option_syntax squeue_syntax, sinfo_syntax, scontrol_syntax, strigger_syntax;

command_main sacct_main, sreport_main, sacctmgr_main, sshare_main, sprio_main;
extern const struct option_syntax sacct_syntax, sreport_syntax, sacctmgr_syntax, sshare_syntax, sprio_syntax;

command_main cost_main, qsumm_main, sfairshare_main, saccount_params_main, shpcrpt_main;
extern const struct option_syntax cost_syntax, qsumm_syntax, sfairshare_syntax, saccount_params_syntax, shpcrpt_syntax;

command_main why_main, smap_main, sdiag_main;
extern const struct option_syntax why_syntax, smap_syntax, sdiag_syntax;

command_main wait_main, events_main, seff_main;
extern const struct option_syntax wait_syntax, events_syntax, seff_syntax;

command_main check_main, simulate_main;
extern const struct option_syntax check_syntax, simulate_syntax;

command_main import_main, review_main, whatif_main;
extern const struct option_syntax import_syntax, review_syntax, whatif_syntax;

command_main up_main, down_main, status_main, site_main, hub_main, bus_main, backup_main, restore_main;
extern const struct option_syntax up_syntax, down_syntax, status_syntax, site_syntax, hub_syntax, bus_syntax,
    backup_syntax, restore_syntax;

command_main node_main;
extern const struct option_syntax node_syntax;

enum command_kind {
    LINKED, /* has a link of its own, which the build makes from its row */
    VERB,   /* only "skerry NAME" */
};

struct command {
    const char *name;
    enum command_kind kind;
    command_main *run;
    const char *summary;
    const struct option_syntax *syntax; /* gives its manual page and its completion */
};

/* "sbatch", or "skerry" and "why" with the separator between them. The caller frees it. */
char *command_title(const struct command *command, const char *separator);

/* "sbatch: error: PHRASE: cause" on standard error, for a command that carries on after a failure. */
void command_report(const GError *err);

/* Puts the formatted text before the phrase and the cause of *err, where scripts look for it. Returns false. */
bool command_explain(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "srun: TEXT" on standard error. */
void command_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A client whose notices go to standard error. */
client *command_open_client(GError **err);
