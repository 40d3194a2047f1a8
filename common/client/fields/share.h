/* The fields of an association's shares and usage, as sshare names them. */
#pragma once

#include "common/client/table/field.h"

/* Of ShareViews. The getters' context is the ShareQuery that they answer. */
extern const struct field share_fields[];
