/* When this process is its cluster's controller: for as long as it holds the lock on StateSaveLocation, and can write
 * there. Otherwise it stands by, and keeps trying. */
#pragma once

#include "cluster/beacon/backup.h"
#include "common/bus/bus.h"
#include "common/daemon/daemon.h"

/* In place of daemon_main. The program is started, stopped and finished each time that this process takes control. */
int failover_main(int argc, char **argv, const struct daemon_program *program);

/* For the program, as it starts: the link at the controller's address, which it borrows until it is stopped. */
bus *failover_listen(struct bus_listener listener, GError **err);

/* This process's place in conf->controllers. */
unsigned failover_place(void);

/* Gives up control soon. Safe on any thread. trouble is NULL, or why the store cannot be written. */
void failover_resign(const GError *trouble);

/* Resigns if the core has agreed to, and exits if it has been deposed. */
void failover_obey(const struct backup *backup);

/* Tells whoever waits for the reply to a request that the store cannot be written. They may ask again. */
void failover_refuse(bus *link, const struct message *request, const GError *trouble);
