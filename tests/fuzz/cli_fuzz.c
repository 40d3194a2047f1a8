/* What commands read: directives in scripts, formats and spreadsheets. */
#include <stdio.h>

#include "cli/print/printer.h"
#include "cli/spreadsheet/grants.h"
#include "cli/submit/directives.h"
#include "common/client/fields/job.h"
#include "common/client/table/sorting.h"
#include "proto/step.pb-c.h"
#include "tests/fuzz/fuzz.h"

/* In place of the built-in ones, which end the program. */
static const struct option_row harmless_rows[] = {
    {"help", 'h', NULL, option_flag, offsetof(struct job_options, quiet)},
    {"usage", 0, NULL, option_flag, offsetof(struct job_options, quiet)},
    {"version", 'V', NULL, option_flag, offsetof(struct job_options, quiet)},
    {NULL},
};

static const struct option_syntax syntax = {
    .tables =
        {{job_resource_options}, {job_general_options}, {job_process_options}, {job_batch_options}, {harmless_rows}},
    .lacking = JOB_OPTIONS_LACKING,
    .variable_prefix = "SBATCH",
    .options_first = true,
};

static void fuzz_directives(struct fuzz_input input)
{
    char *no_arguments[] = {NULL};
    struct components *components = components_scan(&syntax, no_arguments, COMMAND_LAST, input.pool, NULL);
    g_autoptr(GError) err = NULL;
    if (!directives_read(&syntax, input.text, components, input.pool, &err) ||
        !directives_read_pbs(&syntax, input.text, components, input.pool, &err))
        return;
    for (size_t i = 0; i < components->count && !err; i++) {
        struct job_options options = {0};
        if (components_apply(components, i, &options, input.pool, &err))
            job_options_finish(&options, no_arguments, input.pool, &err);
    }
}

static void fuzz_formats(struct fuzz_input input)
{
    static bool (*const parsers[])(layout *, const char *, GError **) = {layout_parse_letters, layout_parse_long,
                                                                         layout_parse_names};
    StepView step = STEP_VIEW__INIT;
    step.name = step.user = step.partition = step.nodes = fuzz_take_line(&input);
    sorting_parse(&(struct sorting){0}, queue_job_fields, input.text, NULL);
    FILE *nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
        g_autoptr(layout) columns = layout_new(queue_step_fields);
        if (!parsers[i](columns, input.text, NULL))
            continue;
        for (enum print_style style = PRINT_RULED; style <= PRINT_CSV; style++) {
            g_autoptr(printer) out =
                printer_new(columns, (struct print_options){style, .json_key = "steps", .stream = nowhere});
            printer_row(out, &step);
            printer_finish(out, NULL);
        }
    }
    fclose(nowhere);
}

static void fuzz_sheets(struct fuzz_input input)
{
    AdminEdit edit = ADMIN_EDIT__INIT;
    const char *unused = NULL;
    g_autoptr(GError) err = NULL;
    edit.file_name = "shares.csv";
    grants_are_in("shares", input.text);
    const bool was_read = grants_read(&edit, input.text, input.pool, &unused, &err);
    g_assert(was_read == (err == NULL));
}

const struct fuzz_target fuzz_targets[] = {
    {"directives",
     fuzz_directives,
     {"#!/bin/sh\n#SBATCH -N1-2 -n4 --time=1:00 --mem 4G -J 'a b' # why\n#SBATCH hetjob\n#SBATCH --gres=gpu:2 -c2\n",
      "#SBATCH --signal=B:USR1@60 --mail-type=END,FAIL --array=1-9%2 -d afterok:1 --begin=now+1hour --nice=-3\n",
      "#SBATCH -B 2:2:1 --gpus-per-node=a:1 --ntasks-per-socket=2 --exclusive=user -m cyclic --hint=nomultithread\n",
      "#PBS -l nodes=2:ppn=4,walltime=1:00:00,mem=2gb -N x -m abe -t 1-3 -W depend=afterok:1 -v A=b -a 1200\n"},
     .names_files = true},
    {"formats",
     fuzz_formats,
     {"caf\xc3\xa9\n%.10i %-8j|%N", "=a\"b\nstepid:.10|,name:3", "x\nname%-20,part", "\nP,-i"}},
    {"sheets",
     fuzz_sheets,
     {"Account,Shares,Hours,Start,End\nphys,10,\"1,500.5\",2027-01-01,31.12.2027\n",
      "\xef\xbb\xbfRound 1\r\n\r\nproject;fairshare;hours (k);note\r\n\"a\"\"b\";parent;1.000,5;x\r\n",
      "account\thours\tend\nbio\t2 000\t3/14/27\n"}},
    {0},
};
