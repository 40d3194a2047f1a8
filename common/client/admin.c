#include "common/client/admin.h"

#include "common/base/pb.h"

Term *term_equal(arena *pool, const char *name, const char *value)
{
    Term *term = PB_NEW(pool, term);

    term->name = name;
    term->value = value;
    PB_SET(term, form, TERM__FORM__EQUAL);
    return term;
}
