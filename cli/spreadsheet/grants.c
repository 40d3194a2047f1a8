#include "cli/spreadsheet/grants.h"

#include <math.h>
#include <string.h>

#include "cli/spreadsheet/notation.h"
#include "cli/spreadsheet/sheet.h"
#include "common/text/timestamp.h"

enum column {
    ACCOUNT,
    SHARES,
    HOURS,
    START,
    END,
    PARENT,
    ALLOCATION,
    POOL,
    CLUSTERS,
    COLUMNS
};

static const char *const headings[COLUMNS + 1] = {
    [ACCOUNT] = "Account,Accounts,AccountName,Project",
    [SHARES] = "Shares,Share,Fairshare,RawShares",
    [HOURS] = "Hours,BillingHours,CoreHours,CPUHours",
    [START] = "Start,StartDate,StartTime,From",
    [END] = "End,EndDate,EndTime,Until",
    [PARENT] = "Parent,ParentName",
    [ALLOCATION] = "Allocation",
    [POOL] = "Pool",
    [CLUSTERS] = "Clusters,Cluster",
};

struct reader {
    arena *pool;
    struct notation notation;
    GHashTable *by_account; /* the GrantRow that gave its shares */
    GHashTable *by_allocation;
};

bool grants_are_in(const char *name, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return g_str_has_suffix(lower, ".csv") || g_str_has_suffix(lower, ".tsv") || sheet_has_header(text, headings);
}

static bool read_shares(const struct reader *in, const char *text, GrantRow *grant, GError **err)
{
    double shares;

    if (!text || g_ascii_strcasecmp(text, "parent") == 0) {
        grant->shares = text ? "parent" : NULL;
        return true;
    }
    if (!notation_read_number(&in->notation, text, &shares, err))
        return error_prefix(err, "Shares");
    grant->shares = arena_printf(in->pool, "%.0f", shares);
    return shares == floor(shares) || error_set(err, ERR__BAD_INPUT, "Shares: \"%s\" is not a whole number", text);
}

/* "physics-2027-04", so that the next period's sheet adds allocations and leaves this one's alone. */
static const char *default_name(const GrantRow *grant, arena *pool)
{
    g_autofree char *start = grant->has_start_time ? timestamp_format_standard(grant->start_time) : NULL;

    return arena_printf(pool, "%s%s%s%s%.7s", grant->account, grant->pool ? "-" : "", grant->pool ? grant->pool : "",
                        start ? "-" : "", start ? start : "");
}

static bool read_allocation(const struct reader *in, const char *const *cells, GrantRow *grant, GError **err)
{
    grant->has_start_time = cells[START] != NULL;
    grant->has_end_time = cells[END] != NULL;
    if (cells[START] && !notation_read_date(&in->notation, cells[START], &grant->start_time, err))
        return error_prefix(err, "Start");
    if (cells[END] && !notation_read_date(&in->notation, cells[END], &grant->end_time, err))
        return error_prefix(err, "End");
    if (!cells[HOURS])
        return !cells[ALLOCATION] ||
               error_set(err, ERR__BAD_INPUT, "allocation \"%s\" has no Hours", cells[ALLOCATION]);
    grant->has_hours = true;
    grant->pool = cells[POOL];
    grant->allocation = cells[ALLOCATION] ? cells[ALLOCATION] : default_name(grant, in->pool);
    return notation_read_number(&in->notation, cells[HOURS], &grant->hours, err) || error_prefix(err, "Hours");
}

/* The earlier grant with that name, in any letter case, or else NULL, and then this one is remembered. */
static const GrantRow *claim(const struct reader *in, GHashTable *claims, const char *name, const GrantRow *grant)
{
    char *key = arena_adopt(in->pool, g_ascii_strdown(name, -1));
    const GrantRow *earlier = g_hash_table_lookup(claims, key);

    if (!earlier)
        g_hash_table_insert(claims, key, (void *)grant);
    return earlier;
}

static bool check_repeats(const struct reader *in, const GrantRow *grant, GError **err)
{
    const char *place = arena_printf(in->pool, "%s,%s", grant->account, grant->clusters ? grant->clusters : "");
    const GrantRow *earlier = grant->shares ? claim(in, in->by_account, place, grant) : NULL;

    if (earlier && !g_str_equal(earlier->shares, grant->shares))
        return error_set(err, ERR__BAD_INPUT, "account \"%s\" has %s shares here, and %s on line %u", grant->account,
                         grant->shares, earlier->shares, earlier->line);
    earlier = grant->allocation ? claim(in, in->by_allocation, grant->allocation, grant) : NULL;
    return !earlier || error_set(err, ERR__BAD_INPUT,
                                 "allocation \"%s\" is on line %u too: tell them apart in a column Allocation or Pool",
                                 grant->allocation, earlier->line);
}

static bool read_row(const struct reader *in, const struct sheet_row *row, GrantRow *grant, GError **err)
{
    grant->line = row->line;
    grant->account = row->cells[ACCOUNT];
    grant->parent = row->cells[PARENT];
    grant->clusters = row->cells[CLUSTERS];
    if (!grant->account)
        return error_set(err, ERR__BAD_INPUT, "the row has no account: remove it if it is a total");
    return read_shares(in, row->cells[SHARES], grant, err) && read_allocation(in, row->cells, grant, err) &&
           check_repeats(in, grant, err);
}

static struct notation notation_of(const struct sheet *sheet)
{
    struct notation notation = {0};

    for (const struct sheet_row *row = sheet->rows; row < sheet->rows + sheet->count; row++) {
        notation_note_number(&notation, row->cells[SHARES]);
        notation_note_number(&notation, row->cells[HOURS]);
        notation_note_date(&notation, row->cells[START]);
        notation_note_date(&notation, row->cells[END]);
    }
    notation_note_delimiter(&notation, sheet->delimiter);
    return notation;
}

bool grants_read(AdminEdit *edit, const char *text, arena *pool, const char **unused, GError **err)
{
    const struct sheet *sheet = sheet_read(edit->file_name, text, headings, pool, err);

    if (!sheet)
        return false;
    if (sheet->count == 0)
        return error_set(err, ERR__BAD_INPUT, "%s has no rows under its header", edit->file_name);

    g_autoptr(GHashTable) by_account = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_allocation = g_hash_table_new(g_str_hash, g_str_equal);
    const struct reader in = {pool, notation_of(sheet), by_account, by_allocation};
    *unused = sheet->unused;
    for (size_t i = 0; i < sheet->count; i++) {
        PB_ADD(pool, edit, grants, PB_NEW(pool, grant_row));
        if (!read_row(&in, &sheet->rows[i], edit->grants[i], err))
            return error_prefix(err, "%s:%u", edit->file_name, sheet->rows[i].line);
    }
    return true;
}
