/* How noded hands a launch to the fork server: one packet on a socket, with descriptors. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The fork server's end of the socket. */
enum {
    FORKSERVER_DESCRIPTOR = 3
};

struct fork_request {
    uid_t uid;
    gid_t gid;
    int launch; /* a file with the packed Launch */
    int orders; /* the step's FIFO; -1 for a transfer, which is not on record */
};

/* The sender keeps its descriptors. False, with errno set, if the fork server has gone. */
bool fork_request_send(int socket, const struct fork_request *request);

/* The receiver owns the descriptors. False once noded has gone. */
bool fork_request_receive(int socket, struct fork_request *request);
