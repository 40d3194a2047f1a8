/* MPI start-up. Unless --mpi=none says otherwise, tasks are offered both PMI-1 and PMIx, whichever was named: a rank
 * that finds no server of its own kind would run alone and say nothing. */
#pragma once

#include "noded/service/service.h"

extern const struct service mpi_service;

/* For every task, before the services: drops what an outer step's servers left in the environment, and lets MPI
 * work between emulated nodes. */
void mpi_prepare_variables(const struct step *step, variables *environment);
