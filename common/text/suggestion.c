#include "common/text/suggestion.h"

#include <stdint.h>
#include <string.h>

#include "common/base/each.h"
#include "common/text/list.h"

enum {
    MAX_LETTERS = 64,
    LETTERS_PER_SLIP = 3,
    MAX_SLIPS = 3,
};

static bool same(char left, char right)
{
    return g_ascii_tolower(left) == g_ascii_tolower(right);
}

/* The fewest letters to add, drop, change or swap with the next, to make one word of the other. */
static size_t edit_distance(const char *left, size_t rows, const char *right, size_t columns)
{
    uint8_t distance[MAX_LETTERS + 1][MAX_LETTERS + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t fewest = i + j;

            if (i > 0 && j > 0)
                fewest = MIN(MIN(distance[i - 1][j], distance[i][j - 1]) + 1,
                             distance[i - 1][j - 1] + !same(left[i - 1], right[j - 1]));
            if (i > 1 && j > 1 && same(left[i - 1], right[j - 2]) && same(left[i - 2], right[j - 1]))
                fewest = MIN(fewest, distance[i - 2][j - 2] + 1U);
            distance[i][j] = (uint8_t)fewest;
        }
    }
    return distance[rows][columns];
}

bool suggest(GError **err, const char *typed, const char *names)
{
    const size_t length = strlen(typed);

    if (!err || length > MAX_LETTERS)
        return false;

    g_autoptr(GPtrArray) offered = list_split(names);
    size_t too_many = MIN((length - strspn(typed, "-")) / LETTERS_PER_SLIP, MAX_SLIPS) + 1;
    const char *likeliest = NULL;

    EACH_ITEM (const char, name, offered) {
        const size_t distance =
            strlen(name) <= MAX_LETTERS ? edit_distance(typed, length, name, strlen(name)) : too_many;

        /* What is on offer and was refused all the same is no slip. */
        if (g_str_equal(name, typed))
            return false;
        if (distance < too_many) {
            too_many = distance;
            likeliest = name;
        }
    }
    if (likeliest) {
        g_autofree char *plain = (*err)->message;

        (*err)->message = g_strdup_printf("%s; did you mean \"%s\"?", plain, likeliest);
    }
    return false;
}
