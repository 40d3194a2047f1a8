#include "cluster/request/paging.h"

#include <string.h>

#include "cluster/job/spec.h"
#include "cluster/policy/policy.h"

enum {
    PAGE_MATCHES = 2000,
    PAGE_BYTES = 1 << 20, /* reckoned from the specs and node lists, which are what can be large */
    BYTES_PER_SHARE = 64,
};

static size_t bulk_of(const struct match *match)
{
    const struct component *component = &match->job->components[match->component];
    return spec_size(component->spec) + (component->placement ? component->placement->n_shares * BYTES_PER_SHARE : 0);
}

static bool in_hidden_partition(const struct core *core, const struct match *match)
{
    const struct component *component = &match->job->components[match->component];
    const char *name = component->placement ? component->placement->partition : component->spec->message->partition;
    const struct partition *partition = machine_partition(core->machine, name);
    return partition && partition->conf->hidden;
}

static bool is_listed(const struct core *core, const struct request *request, const struct match *match)
{
    const JobQuery *query = request->body;
    bool asked_for = query->hidden_partitions || match->ref || query->filter->n_partitions ||
                     request->caller->is_site_admin || request->caller->uid == match->job->status.uid;
    return policy_may_see(core, request->caller, match->job) && (asked_for || !in_hidden_partition(core, match));
}

bool page_jobs(struct core *core, struct request *request, page_filler *fill, void *page, GError **err)
{
    const JobQuery *query = request->body;
    uint64_t last_serial = 0;
    if (request->envelope->cursor.len == sizeof last_serial)
        memcpy(&last_serial, request->envelope->cursor.data, sizeof last_serial);
    g_autoptr(selection) found = selection_new(core, query->filter, last_serial, err);
    if (!found)
        return false;

    size_t matches = 0, bytes = 0;
    for (const struct match *match; (match = selection_next(found));) {
        if ((matches >= PAGE_MATCHES || bytes >= PAGE_BYTES) && match->job->status.serial != last_serial) {
            request->cursor =
                (ProtobufCBinaryData){sizeof last_serial, arena_copy(request->pool, &last_serial, sizeof last_serial)};
            break;
        }
        last_serial = match->job->status.serial;
        if (!is_listed(core, request, match))
            continue;
        fill(core, request, match, page);
        matches++;
        bytes += bulk_of(match);
    }
    request->reply = page;
    return true;
}
