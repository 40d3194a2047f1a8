/* Folders that root makes for a user, in a folder that no user can write to. */
#pragma once

#include "noded/machine/identity.h"
#include "noded/spool/descriptor.h"

/* Makes the folder that holds path, if need be, and checks that. */
bool user_folder_check_parent(const char *path, GError **err);

/* Takes opened, which is the result of opening path. It may have existed already: made by another node on a shared
 * file system, or before a crash. */
bool user_folder_give(const struct identity *user, const char *path, descriptor opened, GError **err);

bool user_folder_make(const struct identity *user, const char *path, GError **err);

/* For sh -c, with the folder as $0. The user runs it, so a link or a mount inside leads nowhere that the user could not
 * go anyway. */
extern const char user_folder_empty_script[];
