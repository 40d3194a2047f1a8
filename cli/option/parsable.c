#include "cli/option/parsable.h"

#include "cli/print/printer.h"

bool option_parsable(const struct option_use *use, GError **err G_GNUC_UNUSED)
{
    *(enum print_style *)use->field = use->row->letter == 'p' ? PRINT_PARSABLE : PRINT_PARSABLE2;
    return true;
}
