/* sshare's columns. A row is a ShareView, and the getters' context is the name of its cluster. */
#pragma once

#include "common/client/table/field.h"

extern const struct field sshare_fields[];
