/* Amounts with binary suffixes. */
#include "common/text/size.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/text/number.h"

/* Each is 1024 times the one before. */
static const char suffixes[] = "KMGTP";

enum {
    POWER_OF_ONE = 0,
    POWER_OF_MEGA = 2,
    BITS_PER_POWER = 10,
};

/* The largest amount that a double holds exactly, which also leaves room for sums over nodes. */
#define MAX_AMOUNT 0x1p53

/* Gives the amount in units of 1024 to the power base, which is also what a bare number counts. */
static bool scan_amount(const char *text, int base, double *amount)
{
    const size_t length = strspn(text, "0123456789.");
    g_autofree char *digits = g_strndup(text, length);
    const char *rest = text + length;
    const char *suffix = *rest ? strchr(suffixes, g_ascii_toupper(*rest)) : NULL;
    int power = base;

    if (suffix) {
        power = (int)(suffix - suffixes) + 1;
        rest += g_ascii_toupper(rest[1]) == 'B' ? 2 : 1;
    }
    if (*rest || !number_parse_decimal(digits, 0, MAX_AMOUNT, amount, NULL))
        return false;
    *amount = ldexp(*amount, BITS_PER_POWER * (power - base));
    return *amount < MAX_AMOUNT;
}

bool size_parse_megabytes(const char *text, uint64_t *megabytes, GError **err)
{
    double amount = 0;

    if (!scan_amount(text, POWER_OF_MEGA, &amount))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a size: write megabytes, or add K, M, G or T", text);
    *megabytes = (uint64_t)ceil(amount);
    return true;
}

bool size_parse_storage(const char *text, uint64_t *megabytes, GError **err)
{
    g_autofree char *number = g_ascii_strup(text, -1);
    const char *unit = number + strspn(number, "0123456789.");
    const char *suffix = *unit ? strchr(suffixes, *unit) : NULL;
    const bool is_decimal = suffix && g_str_equal(unit + 1, "B");
    double amount = 0;

    if (suffix && g_str_equal(unit + 1, "IB"))
        number[strlen(number) - strlen("IB")] = '\0';
    if (!scan_amount(number, *unit ? POWER_OF_MEGA : POWER_OF_ONE, &amount))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a size such as 500GiB or 2TB", text);
    for (const char *power = suffixes; is_decimal && power <= suffix; power++)
        amount = amount * 1000 / 1024;
    *megabytes = (uint64_t)ceil(*unit ? amount : ldexp(amount, -BITS_PER_POWER * POWER_OF_MEGA));
    return true;
}

bool size_parse_count(const char *text, uint64_t *count, GError **err)
{
    double amount = 0;

    if (!scan_amount(text, POWER_OF_ONE, &amount) || amount != floor(amount))
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a count", text);
    *count = (uint64_t)amount;
    return true;
}

char *size_format_megabytes(uint64_t megabytes)
{
    const char *suffix = &suffixes[POWER_OF_MEGA - 1];
    uint64_t amount = megabytes;

    if (amount == 0)
        return g_strdup("0");
    for (; amount % 1024 == 0 && suffix[1]; suffix++)
        amount /= 1024;
    return g_strdup_printf("%" PRIu64 "%c", amount, *suffix);
}
