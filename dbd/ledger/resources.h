/* A list of resources as the tables keep it: an array of names beside an array of counts. */
#pragma once

#include "common/policy/tres.h"
#include "dbd/db/db.h"

/* These live in pool. */
struct db_value resources_names(arena *pool, struct tres_list list);
struct db_value resources_counts(arena *pool, struct tres_list list);

/* Reads the column of names, and the column of counts that follows it. */
struct tres_list resources_read(arena *pool, const db_rows *rows, int column);
