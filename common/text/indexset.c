/* Sets of array task numbers. */
#include "common/text/indexset.h"

#include <inttypes.h>

#include "common/text/number.h"

/* Overlapping ranges could otherwise make a short text cost minutes. */
#define MAX_INDEXES_WRITTEN (4 * (uint64_t)INDEXSET_LIMIT)

struct stride {
    uint64_t first;
    uint64_t last;
    uint64_t step;
};

static bool skip(const char **cursor, char wanted)
{
    if (**cursor != wanted)
        return false;
    ++*cursor;
    return true;
}

static bool scan_stride(const char **cursor, struct stride *stride)
{
    if (!number_scan(cursor, &stride->first))
        return false;
    stride->last = stride->first;
    stride->step = 1;
    if (!skip(cursor, '-'))
        return true;
    if (!number_scan(cursor, &stride->last) || (skip(cursor, ':') && !number_scan(cursor, &stride->step)))
        return false;
    if (stride->step == 0 || stride->last < stride->first)
        return false;
    stride->last -= (stride->last - stride->first) % stride->step;
    return true;
}

static bool scan_strides(const char *text, uint32_t limit, GArray *strides, size_t *size, GError **err)
{
    const char *cursor = text;
    uint64_t written = 0;

    do {
        struct stride stride = {0};

        if (!scan_stride(&cursor, &stride) || (*cursor && *cursor != ','))
            return error_set(err, ERR__INVALID_ARRAY, "\"%.200s\" is not a list of indexes such as 1,3,10-20:2", text);
        if (stride.last >= limit)
            return error_set(err, ERR__INVALID_ARRAY, "index %" PRIu64 " is too high: indexes must be below %u",
                             stride.last, limit);
        written += (stride.last - stride.first) / stride.step + 1;
        if (written > MAX_INDEXES_WRITTEN)
            return error_set(err, ERR__INVALID_ARRAY, "more than %" PRIu64 " indexes are listed", MAX_INDEXES_WRITTEN);
        *size = MAX(*size, stride.last + 1);
        g_array_append_val(strides, stride);
    } while (skip(&cursor, ','));
    return true;
}

bitmap *indexset_parse(const char *text, uint32_t limit, GError **err)
{
    g_autoptr(GArray) strides = g_array_new(false, false, sizeof(struct stride));
    size_t size = 0;

    if (!scan_strides(text, MIN(limit, INDEXSET_LIMIT), strides, &size, err))
        return NULL;

    bitmap *set = bitmap_new(size);
    for (size_t at = 0; at < strides->len; at++) {
        const struct stride *stride = &g_array_index(strides, struct stride, at);

        for (uint64_t offset = 0; offset <= stride->last - stride->first; offset += stride->step)
            bitmap_set(set, stride->first + offset);
    }
    return set;
}

char *indexset_fold_ranges(const bitmap *set)
{
    GString *text = g_string_new(NULL);

    for (size_t first = bitmap_next(set, 0), last = 0; first != BITMAP_END; first = bitmap_next(set, last + 1)) {
        for (last = first; bitmap_test(set, last + 1);)
            last++;
        g_string_append_printf(text, "%s%zu", text->len > 0 ? "," : "", first);
        if (last > first)
            g_string_append_printf(text, "-%zu", last);
    }
    return g_string_free(text, false);
}

char *indexset_fold(const bitmap *set)
{
    if (bitmap_count(set) < 6 || bitmap_last(set) - bitmap_next(set, 0) <= 10)
        return indexset_fold_ranges(set);

    const size_t first = bitmap_next(set, 0);
    const size_t step = bitmap_next(set, first + 1) - first;
    size_t expected = first;

    EACH_BIT (index, set) {
        if (step == 1 || index != expected)
            return indexset_fold_ranges(set);
        expected += step;
    }
    return g_strdup_printf("%zu-%zu:%zu", first, expected - step, step);
}
