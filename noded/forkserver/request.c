#include "noded/forkserver/request.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(2 * sizeof(int))];
};

static struct msghdr packet(struct iovec *body, union rights *rights, size_t rights_size)
{
    return (struct msghdr){.msg_iov = body, .msg_iovlen = 1, .msg_control = rights, .msg_controllen = rights_size};
}

bool fork_request_send(int socket, const struct fork_request *request)
{
    const int descriptors[] = {request->launch, request->orders};
    size_t size = (request->orders < 0 ? 1 : 2) * sizeof(int);
    union rights rights = {.space = {0}};
    rights.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&rights.header), descriptors, size);
    struct iovec body = {(void *)request, sizeof *request};
    struct msghdr message = packet(&body, &rights, CMSG_SPACE(size));
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) > 0;
}

bool fork_request_receive(int socket, struct fork_request *request)
{
    union rights rights;
    struct iovec body = {request, sizeof *request};
    struct msghdr message = packet(&body, &rights, sizeof rights);
    if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) <= 0 || message.msg_controllen == 0)
        return false;
    int descriptors[] = {-1, -1};
    memcpy(descriptors, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));
    request->launch = descriptors[0];
    request->orders = descriptors[1];
    return true;
}
