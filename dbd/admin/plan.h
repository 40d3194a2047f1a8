/* What an edit will do, in words, for the person who is to confirm it. */
#pragma once

#include "dbd/catalog/catalog.h"

enum {
    PLAN_MAX_LINES = 5000 /* under each heading */
};

/* Appends the changes, and returns a digest of all of them, in the catalog's pool. It is empty if there are none. */
ProtobufCBinaryData plan_describe(const catalog *all, GString *text);
