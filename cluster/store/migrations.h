/* The steps that bring a store to today's format, which is their number. A new store takes them all. */
#pragma once

#include "cluster/base/batch.h"

/* Replaces a record's value with one in pool. False if it is malformed. */
typedef bool record_rewriter(ProtobufCBinaryData *value, arena *pool);

struct store_migration {
    const char *name;
    const char *sql;          /* may be NULL */
    record_rewriter *rewrite; /* likewise; given every record of this kind, after the SQL */
    enum record_kind kind;
};

extern const struct store_migration store_migrations[];
extern const unsigned store_format;
