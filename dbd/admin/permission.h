/* Who may change what. It is judged on the changes that an edit makes, however the command was worded. */
#pragma once

#include "common/policy/privacy.h"
#include "dbd/admin/command.h"

/* Turns away, before they can learn anything from it, someone who could not make an edit of this kind. order is NULL
 * for a load. */
bool authority_admits(const struct privileges *person, AdminEdit__Action action, const command *order, GError **err);

/* Whether the person may make every change in the catalog, whose trees are built. */
bool authority_allows(const struct privileges *person, const catalog *all, GError **err);
