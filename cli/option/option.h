/* Command-line options as rows of a table. A row yields the flag, its environment variable and its line of help.
 *
 * A long option matches by any unique prefix and takes "--name=value" or "--name value". Letters bundle, as in
 * "-aho%P". Every command also has --help, --usage and --version (-h and -V, unless a row takes the letter),
 * which print and end the program. */
#pragma once

#include <stddef.h>

#include "common/base/arena.h"
#include "common/base/error.h"

struct option_row;
struct vocabulary;

/* One use of an option. */
struct option_use {
    const struct option_row *row;
    const char *value; /* NULL for a flag, or if an optional value was left out */
    void *target;      /* the struct that the row's table fills */
    void *field;       /* the row's member of it */
    arena *pool;
    const char *variable; /* if it came from the environment */
};

/* Its error gives only the reason: the parser adds the option's name, unless it is there. */
typedef bool option_setter(const struct option_use *use, GError **err);

struct option_row {
    const char *name;  /* "chdir", or with aliases "chdir|workdir"; NULL ends a table */
    char letter;       /* or 0 */
    const char *value; /* what the help calls it: "DIR", "[DIR]" if it is optional, NULL for a flag */
    option_setter *set;
    size_t offset;
    const char *help;     /* NULL hides the row */
    const char *variable; /* "SQUEUE_SORT", or several with "|"; "_QOS" follows the syntax's variable_prefix */
};

option_setter option_flag;       /* bool, to true */
option_setter option_clear_flag; /* bool, to false */
option_setter option_tally;      /* unsigned: how often it was given */
option_setter option_text;       /* const char *: the last one wins; "" if an optional value was left out */
option_setter option_choice;     /* likewise, but only what the row's value lists, as in "[0|1]" */
option_setter option_list;       /* const char *: repeats add up, with commas between them */
option_setter option_number;     /* uint32_t */
option_setter option_past_time;  /* int64_t: a moment no later than now */

struct option_table {
    const struct option_row *rows;
    size_t offset; /* of the struct that it fills, within the command's */
};

enum {
    OPTION_MAX_TABLES = 8
};

struct option_syntax {
    const char *operands; /* for the usage line, "[JOB...]"; NULL if the command takes none */
    const char *summary;
    struct option_table tables[OPTION_MAX_TABLES]; /* of two rows with one name or letter, the first counts */
    const char *lacking; /* Slurm's options that are refused by name, with any letter: "bb,iterate/i" */
    const char *variable_prefix;
    bool options_first;   /* the first operand ends the options, as a program's name does */
    bool never_exits;     /* there is no --help, --usage or --version */
    const char *epilogue; /* ends the help */

    void (*describe)(struct vocabulary *words); /* for a command that has verbs or fields */
};

/* Fills target from the environment, then from the arguments. Returns the operands, ended by NULL, in pool; NULL
 * on failure. Strings are borrowed from the arguments. */
char **option_parse(const struct option_syntax *syntax, char **arguments, void *target, arena *pool, GError **err);

/* The same in stages, for a command that takes options from several places. */
struct option_given {
    const struct option_table *table;
    const struct option_row *row;
    const char *value;
    const char *variable; /* if it came from the environment */
};

struct option_line {
    struct option_given *given;
    size_t count;
    char **operands;
};

struct option_line *option_scan(const struct option_syntax *syntax, char **arguments, arena *pool, GError **err);

/* The options that the environment sets and that line does not. */
struct option_line *option_scan_environment(const struct option_syntax *syntax, const struct option_line *line,
                                            arena *pool);

bool option_apply(const struct option_line *line, void *target, arena *pool, GError **err);

/* The names of the variables that set a row, ended by NULL, in pool. */
char **option_variables(const struct option_syntax *syntax, const struct option_row *row, arena *pool);

/* The length of a row's first name, for "%.*s". */
int option_name_length(const struct option_row *row);
bool option_value_is_optional(const struct option_row *row);

/* EACH_OPTION (table, row, syntax) */
#define EACH_OPTION(table, row, syntax) \
    for (const struct option_table *table = (syntax)->tables; \
         (table) < (syntax)->tables + OPTION_MAX_TABLES && (table)->rows; (table)++) \
        for (const struct option_row *row = (table)->rows; (row)->name; (row)++)
