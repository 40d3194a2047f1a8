/* How noded hands a launch to the nursery: one packet on a socket, with descriptors. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The nursery's end of the socket. */
enum {
    HANDOVER_DESCRIPTOR = 3
};

struct handover {
    uid_t uid;
    gid_t gid;
    int launch; /* a file with the packed Launch */
    int orders; /* the step's FIFO; -1 for a transfer, which is not on record */
};

/* The sender keeps its descriptors. False, with errno set, if the nursery has gone. */
bool handover_send(int socket, const struct handover *handover);

/* The receiver owns the descriptors. False once noded has gone. */
bool handover_receive(int socket, struct handover *handover);
