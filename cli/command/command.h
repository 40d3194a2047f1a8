/* The commands' entry points, and how a command reports trouble. */
#pragma once

#include "common/base/error.h"

/* Takes the words after the command's name, ended by NULL, and returns the exit status. If it sets err, that is
 * reported once it has returned. The command's name is g_get_prgname(). */
typedef int command_main(char **arguments, GError **err);

command_main sbatch_main, srun_main, salloc_main, sattach_main, sbcast_main, sstat_main, snonstop_main, scancel_main;

command_main squeue_main, sinfo_main, scontrol_main;

command_main sacct_main, sreport_main, sacctmgr_main, sshare_main, sprio_main;

command_main cost_main, qsumm_main, sfairshare_main, saccount_params_main, shpcrpt_main;

command_main why_main, smap_main, sdiag_main;

command_main check_main, simulate_main;

command_main import_main, review_main, whatif_main;

command_main up_main, down_main, status_main, site_main, hub_main, backup_main, restore_main;

/* "sbatch: error: PHRASE: cause" on standard error, for a command that carries on after a failure. */
void command_report(const GError *err);

/* Puts the formatted text before the phrase and the cause of *err, where scripts look for it. Returns false. */
bool command_explain(GError **err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "srun: TEXT" on standard error. */
void command_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
