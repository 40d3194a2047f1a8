/* When this process is its cluster's controller: for as long as it holds the lock on StateSaveLocation, and can write
 * there. Otherwise it stands by, and keeps trying. */
#pragma once

#include "cluster/beacon/backup.h"
#include "common/bus/bus.h"
#include "common/daemon/daemon.h"

/* In place of daemon_main. The program is started, stopped and finished once for each term in office. */
int tenure_main(int argc, char **argv, const struct daemon_program *program);

/* This process's place in conf->controllers. */
unsigned tenure_place(void);

/* Ends the term soon. Safe on any thread. trouble is NULL, or why the store cannot be written. */
void tenure_resign(const GError *trouble);

/* Resigns if the core has agreed to, and exits if it has been deposed. */
void tenure_obey(const struct succession *succession);

/* Tells whoever waits for the reply to a request that the store cannot be written. They may ask again. */
void tenure_refuse(bus *link, const struct message *request, const GError *trouble);
