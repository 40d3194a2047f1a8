/* The names of the roles, as subjects, logins and logs spell them. */
#include "common/bus/address.h"

const char *role_name(enum role role)
{
    static const char *const names[] = {
        [ROLE_FEDD] = "fedd", [ROLE_CTLD] = "ctld",         [ROLE_NODED] = "noded",
        [ROLE_DBD] = "dbd",   [ROLE_EVERYONE] = "everyone",
    };
    return names[role];
}
