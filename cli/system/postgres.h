/* The system's own PostgreSQL. It listens only on a socket in db/, a folder that no other user can enter. */
#pragma once

#include "cli/system/system.h"

#define POSTGRES_SERVICE "postgres"
#define POSTGRES_ROLE "skerry"
#define POSTGRES_DATABASE "postgres"

/* Makes the database the first time. Returns once it takes connections. */
bool postgres_start(struct system *system, GError **err);

/* Clears away what a server that was killed leaves behind. */
void postgres_clear_remains(const struct system *system);
