/* The text that sacctmgr shows before it asks whether to commit: what an edit will change. */
#pragma once

#include "dbd/catalog/catalog.h"

enum {
    PLAN_MAX_LINES = 5000 /* under each heading */
};

/* Appends the changes, and returns a digest of all of them, in the catalog's pool. It is empty if there are none. */
ProtobufCBinaryData plan_describe(const policy_catalog *catalog, GString *text);
