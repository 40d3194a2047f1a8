/* The types of value that a setting can have: how each is parsed and shown. */
#include "common/conf/setting.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/each.h"
#include "common/policy/weights.h"
#include "common/text/duration.h"
#include "common/text/list.h"
#include "common/text/size.h"
#include "common/text/suggestion.h"

#define MAX_NAME_LENGTH 40
#define NOTHING "(null)"

static const struct setting_word *find_word(const struct setting_word *words, const char *text, GError **err)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const struct setting_word *word = words; word && word->text; word++) {
        if (g_ascii_strcasecmp(word->text, text) == 0)
            return word;
        g_string_append_printf(known, "%s%s", word == words ? "" : ", ", word->text);
    }
    error_set(err, ERR__BAD_INPUT, "\"%s\" is not one of %s", text, known->str);
    suggest(err, text, known->str);
    return NULL;
}

SETTING_PARSER(parse_text)
{
    *(const char **)field = *text ? arena_strdup(pool, text) : NULL;
    return true;
}

SETTING_PARSER(parse_name)
{
    const size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");

    if (length == 0 || length > MAX_NAME_LENGTH || text[length])
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a name of 1 to %d letters, digits, - and _", text,
                         MAX_NAME_LENGTH);
    *(const char **)field = arena_adopt(pool, g_ascii_strdown(text, -1));
    return true;
}

SETTING_FORMATTER(format_text)
{
    const char *text = *(const char *const *)field;

    return g_strdup(text ? text : NOTHING);
}

SETTING_PARSER(parse_flag)
{
    static const struct setting_word words[] = {{"yes", 1}, {"no", 0}, {"true", 1}, {"false", 0},
                                                {"1", 1},   {"0", 0},  {0}};
    const struct setting_word *word = find_word(words, text, err);

    if (word)
        *(bool *)field = word->value;
    return word;
}

SETTING_FORMATTER(format_flag)
{
    return g_strdup(*(const bool *)field ? "Yes" : "No");
}

SETTING_PARSER(parse_number)
{
    return number_parse_u32(text, 0, UNLIMITED - 1, field, err);
}

SETTING_PARSER(parse_positive)
{
    return number_parse_u32(text, 1, UNLIMITED - 1, field, err);
}

SETTING_PARSER(parse_port)
{
    return number_parse_u32(text, 1, UINT16_MAX, field, err);
}

SETTING_PARSER(parse_limit)
{
    return number_parse_limit(text, field, err);
}

SETTING_FORMATTER(format_number)
{
    const uint32_t number = *(const uint32_t *)field;

    return number == UNLIMITED ? g_strdup("UNLIMITED") : g_strdup_printf("%u", number);
}

SETTING_PARSER(parse_minutes)
{
    return duration_parse_minutes(text, field, err);
}

SETTING_FORMATTER(format_minutes)
{
    return duration_format_minutes(*(const uint32_t *)field, DURATION_FULL);
}

SETTING_PARSER(parse_seconds)
{
    return duration_parse_seconds(text, field, err);
}

SETTING_FORMATTER(format_seconds)
{
    const uint32_t seconds = *(const uint32_t *)field;

    return seconds == UNLIMITED ? g_strdup("UNLIMITED") : duration_format(seconds, DURATION_FULL);
}

SETTING_PARSER(parse_megabytes)
{
    return size_parse_megabytes(text, field, err);
}

SETTING_FORMATTER(format_megabytes)
{
    return g_strdup_printf("%" PRIu64, *(const uint64_t *)field);
}

static bool parse_memory(const char *text, bool per_cpu, struct memory_setting *memory, GError **err)
{
    uint64_t megabytes = 0;

    if (!number_means_unlimited(text) && !size_parse_megabytes(text, &megabytes, err))
        return false;
    /* Clearing one key of the pair leaves the other as it is. */
    if (megabytes > 0 || memory->per_cpu == per_cpu)
        *memory = (struct memory_setting){megabytes, per_cpu && megabytes > 0};
    return true;
}

static char *format_memory(const struct memory_setting *memory, bool per_cpu)
{
    if (memory->per_cpu != per_cpu)
        return NULL;
    return memory->megabytes > 0 ? g_strdup_printf("%" PRIu64, memory->megabytes) : g_strdup("UNLIMITED");
}

SETTING_PARSER(parse_memory_per_cpu)
{
    return parse_memory(text, true, field, err);
}

SETTING_FORMATTER(format_memory_per_cpu)
{
    return format_memory(field, true);
}

SETTING_PARSER(parse_memory_per_node)
{
    return parse_memory(text, false, field, err);
}

SETTING_FORMATTER(format_memory_per_node)
{
    return format_memory(field, false);
}

SETTING_PARSER(parse_choice)
{
    const struct setting_word *word = find_word(row->words, text, err);

    if (!word)
        return false;
    *(unsigned *)field = word->value;
    return true;
}

SETTING_FORMATTER(format_choice)
{
    for (const struct setting_word *word = row->words; word->text; word++)
        if (word->value == *(const unsigned *)field)
            return g_strdup(word->text);
    return g_strdup(NOTHING);
}

SETTING_PARSER(parse_choices)
{
    g_autoptr(GPtrArray) items = list_split(text);
    unsigned bits = 0;

    EACH_ITEM (char, item, items) {
        const struct setting_word *word = find_word(row->words, item, err);

        if (!word)
            return false;
        bits |= word->value;
    }
    *(unsigned *)field = bits;
    return true;
}

/* A word may stand for several bits. It is shown if all of them are set and earlier words leave one untold. */
SETTING_FORMATTER(format_choices)
{
    const unsigned bits = *(const unsigned *)field;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    unsigned untold = bits;

    for (const struct setting_word *word = row->words; word->text; word++) {
        if ((word->value & bits) == word->value && (word->value & untold)) {
            g_ptr_array_add(shown, (void *)word->text);
            untold &= ~word->value;
        }
    }
    return bits ? list_join(shown) : format_choice(row, field);
}

SETTING_PARSER(parse_fixed)
{
    return g_ascii_strcasecmp(text, row->fallback) == 0 ||
           error_set(err, ERR__UNSUPPORTED, "%s is not used: Skerry works as with %s", text, row->fallback);
}

SETTING_FORMATTER(format_fixed)
{
    return g_strdup(row->fallback);
}

const struct setting_type setting_text = {parse_text, format_text};
const struct setting_type setting_name = {parse_name, format_text};
const struct setting_type setting_options = {parse_text, format_text};
const struct setting_type setting_flag = {parse_flag, format_flag};
const struct setting_type setting_number = {parse_number, format_number};
const struct setting_type setting_positive = {parse_positive, format_number};
const struct setting_type setting_port = {parse_port, format_number};
const struct setting_type setting_limit = {parse_limit, format_number};
const struct setting_type setting_minutes = {parse_minutes, format_minutes};
const struct setting_type setting_seconds = {parse_seconds, format_seconds};
const struct setting_type setting_megabytes = {parse_megabytes, format_megabytes};
const struct setting_type setting_memory_per_cpu = {parse_memory_per_cpu, format_memory_per_cpu};
const struct setting_type setting_memory_per_node = {parse_memory_per_node, format_memory_per_node};
const struct setting_type setting_choice = {parse_choice, format_choice};
const struct setting_type setting_choices = {parse_choices, format_choices};
const struct setting_type setting_fixed = {parse_fixed, format_fixed};

SETTING_PARSER(parse_weights)
{
    struct weights checked;
    return weights_parse(pool, text, &checked, err) && parse_text(row, text, field, pool, err);
}

const struct setting_type setting_weights = {parse_weights, format_text};
