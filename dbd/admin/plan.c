/* The headings are Slurm's where scripts look for them. */
#include "dbd/admin/plan.h"

#include "dbd/catalog/difference.h"

static const char *heading_of(arena *pool, enum change change, const struct record *record)
{
    const struct kind_row *kind = &kinds[record->kind];
    const char *things = arena_adopt(pool, g_ascii_strdown(kind->plural, -1));

    if (change == CHANGE_ADDED)
        return arena_printf(pool, " Adding %s\n", kind->title);
    if (record->kind == KIND_ASSOCIATION)
        things = record->values[ATTR_USER] ? "user associations" : "account associations";
    return arena_printf(pool, " %s %s...\n", change == CHANGE_DELETED ? "Deleting" : "Modified", things);
}

/* With its user under the name that the command knows. */
static const struct record *as_shown(const policy_catalog *catalog, const struct record *record)
{
    if (!catalog->names.people || !record->values[ATTR_USER])
        return record;
    struct record *shown = arena_copy(catalog->pool, record, sizeof *record);

    shown->values[ATTR_USER] = naming_show(&catalog->names, record->values[ATTR_USER]);
    if (record->before) {
        const char **before = arena_copy(catalog->pool, record->before, sizeof record->values);

        before[ATTR_USER] = naming_show(&catalog->names, before[ATTR_USER]);
        shown->before = before;
    }
    return shown;
}

static const char *entry_of(arena *pool, const struct record *record)
{
    const char *subject = record_subject(pool, record);
    const char *values = difference_new(pool, record);
    const char *earlier = values ? difference_old(pool, record) : NULL;
    const char *gap = kinds[record->kind].key[1] ? ": " : "\n    ";

    if (earlier)
        return arena_printf(pool, "  %s%s%s (was %s)\n", subject, gap, values, earlier);
    return values ? arena_printf(pool, "  %s%s%s\n", subject, gap, values) : arena_printf(pool, "  %s\n", subject);
}

/* Additions come first, then each kind in turn, and accounts' associations before users'. */
static int section_of(const struct record *record)
{
    const enum change change = record_change(record);
    const bool is_membership = change != CHANGE_ADDED && record->kind == KIND_ASSOCIATION && record->values[ATTR_USER];

    return ((int)change * KIND_COUNT + (int)record->kind) * 2 + is_membership;
}

static void describe_section(const policy_catalog *catalog, const GPtrArray *records, GString *text, GChecksum *digest)
{
    arena *pool = catalog->pool;
    const struct record *first = records->pdata[0];
    const char *heading = heading_of(pool, record_change(first), first);

    g_string_append(text, heading);
    g_checksum_update(digest, (const guchar *)heading, -1);
    for (size_t i = 0; i < records->len; i++) {
        const char *entry = entry_of(pool, as_shown(catalog, records->pdata[i]));

        g_checksum_update(digest, (const guchar *)entry, -1);
        if (i < PLAN_MAX_LINES)
            g_string_append(text, entry);
    }
    if (records->len > PLAN_MAX_LINES)
        g_string_append_printf(text, "  and %u more\n", records->len - PLAN_MAX_LINES);
}

ProtobufCBinaryData plan_describe(const policy_catalog *catalog, GString *text)
{
    GPtrArray *sections[(CHANGE_DELETED + 1) * KIND_COUNT * 2] = {0};
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    ProtobufCBinaryData sum = {0, arena_alloc(catalog->pool, g_checksum_type_get_length(G_CHECKSUM_SHA256))};

    EACH_ITEM (struct record, record, catalog->touched) {
        if (record_change(record) == CHANGE_NONE)
            continue;
        GPtrArray **section = &sections[section_of(record)];
        if (!*section)
            *section = g_ptr_array_new();
        g_ptr_array_add(*section, record);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        g_autoptr(GPtrArray) section = sections[i];

        if (!section)
            continue;
        describe_section(catalog, section, text, digest);
        sum.len = g_checksum_type_get_length(G_CHECKSUM_SHA256);
    }
    if (sum.len > 0)
        g_checksum_get_digest(digest, sum.data, &sum.len);
    return sum;
}
