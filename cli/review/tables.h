/* A Review's lists as tables. The page, --json and --csv are all printed here, so they hold the same figures. */
#pragma once

#include <stdio.h>

#include "common/base/error.h"
#include "proto/review.pb-c.h"

/* Fails, naming those that there are, unless a Review has a table of that name. */
bool tables_check_name(const char *name, GError **err);

bool tables_print_csv(const Review *review, const char *name, FILE *stream, GError **err);

/* One document with the tables in a list of names, or for NULL with all. */
bool tables_print_json(const Review *review, const char *names, FILE *stream, GError **err);
