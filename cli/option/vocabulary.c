#include "cli/option/vocabulary.h"

#include "common/base/pb.h"

struct vocabulary *vocabulary_of(const struct option_syntax *syntax, arena *pool)
{
    struct vocabulary *words = ARENA_NEW(pool, struct vocabulary, 1);

    words->pool = pool;
    if (syntax->describe)
        syntax->describe(words);
    return words;
}

void vocabulary_add_form(struct vocabulary *words, struct form form)
{
    PB_ADD(words->pool, words, forms, form);
}

void vocabulary_add_fields(struct vocabulary *words, const char *subject, const struct field *fields)
{
    PB_ADD(words->pool, words, field_lists, ((struct field_list){subject, fields}));
}
