/* The files in a cluster's StateSaveLocation, which its controllers and "skerry restore" share. */
#pragma once

#include "common/base/error.h"

#define STATE_STORE "controller.db"
#define STATE_MARK "controller.made" /* says that there has been a store, so that a lost one is not just made anew */
#define STATE_COPY "controller.copy" /* a backup, until it is fetched */
#define STATE_HISTORY "controller.history" /* beside a restored store: what dbd knows that it may not */

/* Makes the folder if need be. Returns a descriptor that holds the lock until it is closed, or -1 with err set:
 * ERR__EXISTS if another process has it. */
int state_folder_lock(const char *folder, GError **err);

bool state_folder_has(const char *folder, const char *name);

/* Renames a file, or with to NULL removes it, and waits until the disk has that. One that is missing is no failure. */
bool state_folder_move(const char *folder, const char *name, const char *to, GError **err);
