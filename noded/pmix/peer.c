#include "noded/pmix/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "noded/spool/descriptor.h"

/* As the peer sees the connection. */
static bool identify(int connection, struct inet_diag_sockid *id)
{
    struct sockaddr_in own = {0}, peer = {0};
    if (getsockname(connection, (struct sockaddr *)&own, &(socklen_t){sizeof own}) < 0 ||
        getpeername(connection, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) < 0 || peer.sin_family != AF_INET)
        return false;
    *id = (struct inet_diag_sockid){.idiag_sport = peer.sin_port,
                                    .idiag_dport = own.sin_port,
                                    .idiag_src = {peer.sin_addr.s_addr},
                                    .idiag_dst = {own.sin_addr.s_addr},
                                    .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    return true;
}

/* A socket that has been closed has no inode, and is shown as root's. */
bool peer_is_user(int connection, uid_t uid)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}, {AF_INET, IPPROTO_TCP}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply;
    g_auto(descriptor) kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    return identify(connection, &request.body.id) && send(kernel, &request, sizeof request, 0) == sizeof request &&
           recv(kernel, &reply, sizeof reply, 0) == sizeof reply && reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
           reply.body.id.idiag_dport == request.body.id.idiag_dport && reply.body.idiag_inode != 0 &&
           reply.body.idiag_uid == uid;
}
