/* The columns of a file that sacct wrote, and how a row is cut into them. sacct escapes nothing, so a job's name,
 * comment or command line may hold the delimiter. What the other columns look like tells where it belongs. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

enum sacct_column {
    SACCT_OTHER,
    SACCT_FREE_TEXT,      /* not kept, but may hold anything */
    SACCT_OTHER_DURATION, /* not kept, but helps to cut a row */
    SACCT_ID,
    SACCT_RAW_ID,
    SACCT_CLUSTER,
    SACCT_USER,
    SACCT_UID,
    SACCT_GROUP,
    SACCT_GID,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_WCKEY,
    SACCT_RESERVATION,
    SACCT_NAME,
    SACCT_COMMENT,
    SACCT_WORK_DIR,
    SACCT_STATE,
    SACCT_EXIT_CODE,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_ELAPSED_RAW,
    SACCT_LIMIT,
    SACCT_LIMIT_RAW,
    SACCT_ALLOCATED,
    SACCT_REQUESTED,
    SACCT_CPUS,
    SACCT_REQUESTED_CPUS,
    SACCT_NODE_COUNT,
    SACCT_NODES,
    SACCT_USER_TIME,
    SACCT_SYSTEM_TIME,
    SACCT_MAX_RESIDENT,
    SACCT_COLUMNS
};

enum {
    SACCT_MAX_CELLS = 2000
};

struct sacct_layout {
    char delimiter;
    size_t count;
    enum sacct_column columns[SACCT_MAX_CELLS];
    bool has[SACCT_COLUMNS];
};

/* By column. NULL where the file has no such column, or the cell is empty. */
struct sacct_cells {
    const char *text[SACCT_COLUMNS];
};

const char *sacct_column_name(enum sacct_column column);

/* Reads a header line, or with a comma as the separator, the value of --format. */
void sacct_layout_read(struct sacct_layout *layout, const char *names, char separator);

/* Fails with the names of the columns that an import needs and the layout lacks. */
bool sacct_layout_suffices(const struct sacct_layout *layout, GError **err);

/* How many cells the text has, if every delimiter parts two. */
size_t sacct_count_cells(const struct sacct_layout *layout, const char *row);

/* Cuts a row, into pool. False if it has too few cells, or if no way of cutting it makes each cell look like its
 * column. A trusted row has one cell for each column, and is cut without looking. */
bool sacct_cut(const struct sacct_layout *layout, const char *row, bool is_trusted, arena *pool,
               struct sacct_cells *cells);
