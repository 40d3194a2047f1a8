#include "cluster/job/waits.h"

struct total {
    const char *reason;
    int64_t seconds;
};

/* Every waiting job has these, so they take no more room than they need. */
struct totals {
    size_t count;
    struct total items[];
};

static size_t count_of(const struct waits *waits)
{
    return waits->totals ? waits->totals->count : 0;
}

static struct total *total_at(const struct waits *waits, size_t index)
{
    return &waits->totals->items[index];
}

static void add(struct waits *waits, const char *reason, int64_t seconds)
{
    if (!reason || seconds == 0)
        return;
    for (size_t i = 0; i < count_of(waits); i++) {
        if (g_str_equal(total_at(waits, i)->reason, reason)) {
            total_at(waits, i)->seconds += seconds;
            return;
        }
    }
    size_t count = count_of(waits) + 1;
    waits->totals = g_realloc(waits->totals, sizeof(struct totals) + count * sizeof(struct total));
    waits->totals->count = count;
    *total_at(waits, count - 1) = (struct total){reason, seconds};
}

void waits_clear(struct waits *waits)
{
    g_clear_pointer(&waits->totals, g_free);
    waits->reason = NULL;
}

void waits_turn(struct waits *waits, const char *reason, int64_t now)
{
    if (reason == waits->reason)
        return;
    add(waits, waits->reason, now - waits->since);
    waits->reason = reason;
    waits->since = now;
}

void waits_add(struct waits *waits, const struct waits *other, int sign, int64_t now)
{
    for (size_t i = 0; i < count_of(other); i++)
        add(waits, total_at(other, i)->reason, sign * total_at(other, i)->seconds);
    add(waits, other->reason, sign * (now - other->since));
}

Wait **waits_list(const struct waits *waits, int64_t now, size_t *count, arena *pool)
{
    struct waits settled = {0};
    waits_add(&settled, waits, 1, now);
    Wait **list = ARENA_NEW(pool, Wait *, count_of(&settled));
    *count = 0;
    for (size_t i = 0; i < count_of(&settled); i++) {
        if (total_at(&settled, i)->seconds <= 0)
            continue;
        Wait *wait = list[(*count)++] = PB_NEW(pool, wait);
        wait->reason = total_at(&settled, i)->reason;
        wait->seconds = total_at(&settled, i)->seconds;
    }
    waits_clear(&settled);
    return list;
}

void waits_restore(struct waits *waits, Wait *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add(waits, g_intern_string(list[i]->reason), list[i]->seconds);
}
