/* A committee's spreadsheet of shares and hours, as sacctmgr load and skerry whatif take it. */
#pragma once

#include "common/base/pb.h"
#include "proto/admin.pb-c.h"

enum {
    GRANTS_MAX_BYTES = 4 << 20
};

/* Whether a file is meant as one, and not as a dump. */
bool grants_are_in(const char *name, const char *text);

/* Gives the edit a grant for each row of the file that it names. *unused is set to the headings of the columns that
 * mean nothing here, or to NULL. All in pool. */
bool grants_read(AdminEdit *edit, const char *text, arena *pool, const char **unused, GError **err);
