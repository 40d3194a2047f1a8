/* Who may change what. Permission is checked against the changes that an edit makes, not against the words of the
 * command. */
#pragma once

#include "dbd/admin/command.h"
#include "dbd/server/request.h"

/* Refuses, before an error message can reveal anything, someone who could not make an edit of this kind. command is
 * NULL for a load. */
bool permission_check_action(const struct request *request, AdminEdit__Action action, const admin_command *command,
                             GError **err);

/* Whether the caller may make every change in the catalog, whose trees are built. */
bool permission_check_changes(const struct request *request, const policy_catalog *catalog, GError **err);
