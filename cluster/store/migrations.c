/* A released step is never edited, and uses nothing that may change, such as today's records: add the next row. */
#include "cluster/store/migrations.h"

#include <string.h>

#include "proto/migration.pb-c.h"

static const char first_tables[] =
    "CREATE TABLE records (kind INTEGER NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL);"
    "CREATE UNIQUE INDEX records_by_key ON records (kind, key);"
    "CREATE TABLE outbox (number INTEGER PRIMARY KEY, time INTEGER NOT NULL, change BLOB NOT NULL);"
    "CREATE TABLE identity (incarnation INTEGER NOT NULL)";

/* In format 1, a spec is nine strings, each closed by a NUL, and then the rest of the JobSpec, packed. A string is
 * empty if its field is unset, a lone '"' if it equals the one before, and otherwise '=' and the text. */
static bool pack_captions(ProtobufCBinaryData *spec, arena *pool)
{
    Format1Captions captions = FORMAT1_CAPTIONS__INIT;
    const char **const fields[] = {
        &captions.name,        &captions.comment, &captions.work_dir, &captions.submit_dir, &captions.command,
        &captions.submit_line, &captions.input,   &captions.output,   &captions.error,
    };
    ProtobufCBinaryData rest = *spec;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const char *text = (const char *)rest.data;
        if (rest.len == 0 || !memchr(text, '\0', rest.len))
            return false;
        if (*text)
            *fields[i] = i > 0 && *text == '"' ? *fields[i - 1] : text + 1;
        rest = (ProtobufCBinaryData){rest.len - strlen(text) - 1, rest.data + strlen(text) + 1};
    }
    spec->len = format1_captions__get_packed_size(&captions) + rest.len;
    spec->data = arena_alloc(pool, spec->len);
    memcpy(spec->data + format1_captions__pack(&captions, spec->data), rest.data, rest.len);
    return true;
}

static bool pack_specs(Format1Specs *record, arena *pool)
{
    for (size_t i = 0; i < record->n_specs; i++)
        if (!pack_captions(&record->specs[i], pool))
            return false;
    return true;
}

static bool pack_job_specs(ProtobufCBinaryData *value, arena *pool)
{
    Format1Job *job = pb_unpack_lenient(pool, &format1_job__descriptor, *value, NULL);
    if (!job || (job->siblings && !pack_specs(job->siblings, pool)))
        return false;
    for (size_t i = 0; i < job->n_components; i++)
        if (!pack_specs(job->components[i], pool))
            return false;
    *value = pb_pack_in(pool, job);
    return true;
}

const struct store_migration store_migrations[] = {
    /* 1 */ {"the first tables", .sql = first_tables},
    /* 2 */ {"job specs as protobuf", .rewrite = pack_job_specs, .kind = RECORD_JOB},
    /* 3 */
    {"the release that wrote it", .sql = "ALTER TABLE identity ADD COLUMN release TEXT NOT NULL DEFAULT '0.1.0'"},
};
const unsigned store_format = G_N_ELEMENTS(store_migrations);
