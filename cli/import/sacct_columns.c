#include "cli/import/sacct_columns.h"

#include <string.h>

#include "common/text/list.h"

#define DIGITS "0123456789"

enum syntax {
    SYNTAX_WORD,   /* anything but the delimiter */
    SYNTAX_FREE,   /* anything at all */
    SYNTAX_NUMBER, /* digits, or nothing */
    SYNTAX_ID,     /* begins with a digit */
    SYNTAX_TIME,   /* likewise, or Unknown or None */
    SYNTAX_STATE,  /* begins with a capital */
};

static const struct {
    const char *names;
    enum syntax syntax;
} known[SACCT_COLUMNS] = {
    [SACCT_FREE_TEXT] = {"AdminComment,SystemComment,Constraints,SubmitLine,Extra,Container,StdIn,StdOut,StdErr",
                         SYNTAX_FREE},
    [SACCT_OTHER_DURATION] = {"Suspended,TotalCPU,CPUTime", SYNTAX_ID},
    [SACCT_ID] = {"JobID", SYNTAX_ID},
    [SACCT_RAW_ID] = {"JobIDRaw", SYNTAX_ID},
    [SACCT_CLUSTER] = {"Cluster"},
    [SACCT_USER] = {"User"},
    [SACCT_UID] = {"UID", SYNTAX_NUMBER},
    [SACCT_GROUP] = {"Group"},
    [SACCT_GID] = {"GID", SYNTAX_NUMBER},
    [SACCT_ACCOUNT] = {"Account"},
    [SACCT_PARTITION] = {"Partition"},
    [SACCT_QOS] = {"QOS"},
    [SACCT_WCKEY] = {"WCKey"},
    [SACCT_RESERVATION] = {"Reservation"},
    [SACCT_NAME] = {"JobName", SYNTAX_FREE},
    [SACCT_COMMENT] = {"Comment", SYNTAX_FREE},
    [SACCT_WORK_DIR] = {"WorkDir", SYNTAX_FREE},
    [SACCT_STATE] = {"State", SYNTAX_STATE},
    [SACCT_EXIT_CODE] = {"ExitCode"},
    [SACCT_SUBMIT] = {"Submit", SYNTAX_TIME},
    [SACCT_ELIGIBLE] = {"Eligible", SYNTAX_TIME},
    [SACCT_START] = {"Start", SYNTAX_TIME},
    [SACCT_END] = {"End", SYNTAX_TIME},
    [SACCT_ELAPSED] = {"Elapsed", SYNTAX_ID},
    [SACCT_ELAPSED_RAW] = {"ElapsedRaw", SYNTAX_NUMBER},
    [SACCT_LIMIT] = {"Timelimit"},
    [SACCT_LIMIT_RAW] = {"TimelimitRaw"},
    [SACCT_ALLOCATED] = {"AllocTRES"},
    [SACCT_REQUESTED] = {"ReqTRES"},
    [SACCT_CPUS] = {"AllocCPUS,NCPUS", SYNTAX_ID},
    [SACCT_REQUESTED_CPUS] = {"ReqCPUS"},
    [SACCT_NODE_COUNT] = {"NNodes,AllocNodes"},
    [SACCT_NODES] = {"NodeList"},
    [SACCT_USER_TIME] = {"UserCPU", SYNTAX_ID},
    [SACCT_SYSTEM_TIME] = {"SystemCPU", SYNTAX_ID},
    [SACCT_MAX_RESIDENT] = {"MaxRSS"},
};

const char *sacct_column_name(enum sacct_column column)
{
    return known[column].names;
}

static enum sacct_column column_named(char *name)
{
    *strchrnul(name, '%') = '\0';
    for (enum sacct_column column = SACCT_FREE_TEXT; column < SACCT_COLUMNS; column++)
        if (list_contains_any_case(known[column].names, g_strstrip(name)))
            return column;
    return SACCT_OTHER;
}

void sacct_layout_read(struct sacct_layout *layout, const char *names, char separator)
{
    g_auto(GStrv) words = g_strsplit(names, (char[]){separator, '\0'}, SACCT_MAX_CELLS);

    *layout = (struct sacct_layout){layout->delimiter};
    for (; words[layout->count]; layout->count++) {
        layout->columns[layout->count] = column_named(words[layout->count]);
        layout->has[layout->columns[layout->count]] = true;
    }
}

bool sacct_layout_suffices(const struct sacct_layout *layout, GError **err)
{
    static const struct {
        const char *wording;
        enum sacct_column any_of[3];
    } needs[] = {
        {"JobID", {SACCT_ID, SACCT_RAW_ID}},
        {"User", {SACCT_USER}},
        {"Account", {SACCT_ACCOUNT}},
        {"Start", {SACCT_START}},
        {"End (or Elapsed)", {SACCT_END, SACCT_ELAPSED, SACCT_ELAPSED_RAW}},
        {"AllocTRES (or AllocCPUS)", {SACCT_ALLOCATED, SACCT_CPUS}},
    };
    g_autoptr(GString) missing = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        bool is_met = false;

        for (size_t choice = 0; choice < G_N_ELEMENTS(needs[i].any_of) && needs[i].any_of[choice]; choice++)
            is_met |= layout->has[needs[i].any_of[choice]];
        if (!is_met)
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", needs[i].wording);
    }
    return missing->len == 0 || error_set(err, ERR__BAD_INPUT, "these columns are missing: %s", missing->str);
}

size_t sacct_count_cells(const struct sacct_layout *layout, const char *row)
{
    size_t count = 1;

    for (; (row = strchr(row, layout->delimiter)); row++)
        count++;
    return count;
}

static bool has_syntax(enum syntax syntax, const char *cell)
{
    switch (syntax) {
    case SYNTAX_NUMBER:
        return cell[strspn(cell, DIGITS)] == '\0';
    case SYNTAX_ID:
        return g_ascii_isdigit(*cell);
    case SYNTAX_TIME:
        return (g_ascii_isdigit(*cell) && strlen(cell) >= strlen("YYYY-MM-DD")) || g_str_equal(cell, "Unknown") ||
               g_str_equal(cell, "None");
    case SYNTAX_STATE:
        return g_ascii_isupper(*cell);
    default:
        return syntax == SYNTAX_FREE || !strchr(cell, '\n');
    }
}

/* The search for a way to share the surplus cells among the columns of free text. */
struct fitting {
    const struct sacct_layout *layout;
    char **cells;
    size_t surplus;
    bool *is_hopeless; /* by column, and by the surplus that the columns before it have taken */
    size_t *extra;     /* the result: how much each column takes */
};

static bool fit_from(const struct fitting *fit, size_t column, size_t taken)
{
    if (column == fit->layout->count)
        return taken == fit->surplus;

    enum syntax syntax = known[fit->layout->columns[column]].syntax;
    bool *is_hopeless = &fit->is_hopeless[column * (fit->surplus + 1) + taken];
    if (*is_hopeless || !has_syntax(syntax, fit->cells[column + taken]))
        return false;
    /* Where several columns could take a cell, it goes to the first that is not empty. */
    if (!*fit->cells[column + taken] && fit_from(fit, column + 1, taken))
        return true;
    if (syntax == SYNTAX_FREE && taken < fit->surplus && fit_from(fit, column, taken + 1)) {
        fit->extra[column]++;
        return true;
    }
    *is_hopeless = !fit_from(fit, column + 1, taken);
    return !*is_hopeless;
}

bool sacct_cut(const struct sacct_layout *layout, const char *row, bool is_trusted, arena *pool,
               struct sacct_cells *cells)
{
    size_t count = sacct_count_cells(layout, row);

    if (count < layout->count || count > SACCT_MAX_CELLS)
        return false;
    char *rest = arena_strdup(pool, row);
    g_autofree char **pieces = g_new(char *, count);
    for (size_t i = 0; i < count; i++)
        pieces[i] = strsep(&rest, (char[]){layout->delimiter, '\0'});

    size_t surplus = count - layout->count;
    g_autofree bool *is_hopeless = g_new0(bool, layout->count *(surplus + 1));
    g_autofree size_t *extra = g_new0(size_t, layout->count);
    if (!is_trusted && !fit_from(&(struct fitting){layout, pieces, surplus, is_hopeless, extra}, 0, 0))
        return false;

    *cells = (struct sacct_cells){0};
    for (size_t column = 0, piece = 0; column < layout->count; piece += extra[column++] + 1) {
        for (size_t joined = 1; joined <= extra[column]; joined++)
            pieces[piece + joined][-1] = layout->delimiter;
        if (*g_strstrip(pieces[piece]))
            cells->text[layout->columns[column]] = pieces[piece];
    }
    return true;
}
