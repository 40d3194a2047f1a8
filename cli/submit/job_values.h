/* The setters that the rows in job_options.c name. Each parses an option's value into a JobSpec. */
#pragma once

#include "cli/option/option.h"

/* These fill the row's field. */
option_setter job_set_true;
option_setter job_set_false;
option_setter job_set_yes_or_no;
option_setter job_set_count;
option_setter job_set_minutes;
option_setter job_set_moment;
option_setter job_set_megabytes;
option_setter job_set_memory; /* likewise, and unsets the other ways to ask for memory */
option_setter job_set_hosts;
option_setter job_set_gpus;
option_setter job_set_from_file;

/* These know their fields. */
option_setter job_set_nodes;
option_setter job_set_node_file;
option_setter job_set_exclusive;
option_setter job_set_oversubscribe;
option_setter job_set_switches;
option_setter job_set_geometry;
option_setter job_set_hint;
option_setter job_set_gres_flags;
option_setter job_set_distribution;
option_setter job_set_nice;
option_setter job_set_priority;
option_setter job_set_open_mode;
option_setter job_set_gpu_bind;
option_setter job_set_mail_types;
option_setter job_set_warning;
