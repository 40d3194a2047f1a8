/* What --help, --usage and --version print on standard output, and the vocabulary of a command: the verbs, keys and
 * fields that it takes besides its options. Its manual page and its completion list those too. */
#pragma once

#include "cli/option/option.h"
#include "common/client/table/field.h"

/* One way to use a command that has verbs. */
struct form {
    const char *usage; /* "show job [IDS|NAME]": what is all in capitals stands for something else */
    const char *help;
    const char *keys;                   /* a comma list of those that may follow, or NULL */
    const struct option_syntax *syntax; /* if it has options of its own */
};

struct field_list {
    const char *subject; /* "steps", if the command has several lists */
    const struct field *fields;
};

struct vocabulary {
    arena *pool;
    struct form *forms;
    size_t n_forms;
    struct field_list *field_lists;
    size_t n_field_lists;
    const char *states; /* a comma list of those that STATES takes, if they are not a job's */
};

struct vocabulary *vocabulary_of(const struct option_syntax *syntax, arena *pool);

/* For a syntax's describe. They borrow what they are given. */
void vocabulary_add_form(struct vocabulary *words, struct form form);
void vocabulary_add_fields(struct vocabulary *words, const char *subject, const struct field *fields);

void help_print(const struct option_syntax *syntax);
void help_print_usage(const struct option_syntax *syntax);
void help_print_version(void);

/* The part of the help that lists a command's verbs. */
void help_print_forms(const struct option_syntax *syntax);

/* Whether a row is shown: it has help, and no earlier row has its name. */
bool help_lists(const struct option_syntax *syntax, const struct option_row *wanted);

/* "--chdir=DIR". The caller frees it. */
char *help_spell(const struct option_row *row);
