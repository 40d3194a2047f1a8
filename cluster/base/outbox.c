#include "cluster/base/outbox.h"

#include "common/policy/named_by.h"

void outbox_add(struct core *core, const Change *change)
{
    const struct naming names = {core->people, core->conf->site_name, .pool = core->batch->pool};
    Change named = *change;

    named.named_by = named_by_describe(&names, core->named_by, change);
    batch_record(core->batch, &named);
}
