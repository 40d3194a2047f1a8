#include "cluster/request/paging.h"

#include <string.h>

#include "cluster/job/spec.h"
#include "cluster/policy/policy.h"

enum {
    PAGE_MATCHES = 2000,
    PAGE_BYTES = 1 << 20,
    SPLIT_BYTES = 2 * PAGE_BYTES, /* past this, a page ends even in the middle of a job */
};

struct cursor {
    uint64_t after; /* a serial */
    uint64_t rows;  /* of the job with the next serial, that earlier pages have had */
};

struct pager {
    struct request *request;
    struct cursor start;
    uint64_t serial; /* of the job in hand */
    uint64_t rows;   /* of that job so far, on this page or an earlier one */
    size_t bytes;
};

static void end_page(const struct pager *pager, struct cursor next)
{
    pager->request->cursor = (ProtobufCBinaryData){sizeof next, arena_copy(pager->request->pool, &next, sizeof next)};
}

bool pager_wants_row(struct pager *pager)
{
    const uint64_t row = pager->rows++;
    if (pager->request->cursor.len || (pager->serial == pager->start.after + 1 && row < pager->start.rows))
        return false;
    if (pager->bytes >= SPLIT_BYTES)
        end_page(pager, (struct cursor){pager->serial - 1, row});
    return pager->bytes < SPLIT_BYTES;
}

void pager_count_row(struct pager *pager, const void *row)
{
    pager->bytes += protobuf_c_message_get_packed_size(row);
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
                     request->caller->is_site_admin || job_belongs_to(match->job, request->caller);
    return policy_may_see(core, request->caller, match->job) && (asked_for || !in_hidden_partition(core, match));
}

bool page_jobs(struct core *core, struct request *request, page_filler *fill, void *page, GError **err)
{
    const JobQuery *query = request->body;
    const ProtobufCBinaryData cursor = request->envelope->cursor;
    struct pager pager = {request};
    if (cursor.len > 0)
        memcpy(&pager.start, cursor.data, MIN(cursor.len, sizeof pager.start));
    g_autoptr(selection) found = selection_new(core, request->caller, query->filter, pager.start.after, err);
    if (!found)
        return false;

    size_t matches = 0;
    for (const struct match *match; !request->cursor.len && (match = selection_next(found));) {
        if (match->job->status.serial != pager.serial) {
            if (matches >= PAGE_MATCHES || pager.bytes >= PAGE_BYTES)
                end_page(&pager, (struct cursor){pager.serial});
            pager.serial = match->job->status.serial;
            pager.rows = 0;
        }
        if (!request->cursor.len && is_listed(core, request, match)) {
            fill(core, request, match, &pager, page);
            matches++;
        }
    }
    request->reply = page;
    return true;
}
