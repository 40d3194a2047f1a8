/* Reading, amending and wording values, by their type. */
#include "dbd/catalog/value.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/base/each.h"
#include "common/base/order.h"
#include "common/text/abbreviation.h"
#include "common/text/duration.h"
#include "common/text/list.h"
#include "common/text/printable.h"

/* Slurm's clients take the two highest 32-bit numbers for "none" and "unlimited". */
#define MAX_COUNT (UINT32_MAX - 2)
#define MAX_FACTOR 1e9

/* A clause at work. */
struct reading {
    arena *pool;
    const struct attribute_row *row;
    Term__Form form;
    const char *text;
};

typedef bool reader(const struct reading *in, const char **value, GError **err);

uint64_t value_number(const char *value)
{
    return value ? g_ascii_strtoull(value, NULL, 10) : 0;
}

double value_hours(const char *value)
{
    return value ? g_ascii_strtod(value, NULL) : 0;
}

const char *value_of_hours(arena *pool, double hours)
{
    char *text = arena_printf(pool, "%.6f", fabs(hours) < MIN_HOURS / 2 ? 0 : hours);

    for (char *last = text + strlen(text) - 1; *last == '0' && last[-2] != '.'; last--)
        *last = '\0';
    return text;
}

struct tres_list value_resources(arena *pool, const char *value)
{
    struct tres_list resources = {0};

    tres_parse(pool, value, &resources, NULL);
    return resources;
}

const char *value_of_resources(arena *pool, struct tres_list resources)
{
    struct tres_list limited = {0};

    for (size_t i = 0; i < resources.count; i++)
        if (resources.items[i]->count != TRES_UNLIMITED)
            tres_set(pool, &limited, resources.items[i]->name, resources.items[i]->count);
    return limited.count ? arena_adopt(pool, tres_format(limited, TRES_BARE_NUMBERS)) : NULL;
}

static const char *merge_resources(arena *pool, const char *base, struct tres_list changes)
{
    struct tres_list merged = value_resources(pool, base);

    for (size_t i = 0; i < changes.count; i++)
        tres_set(pool, &merged, changes.items[i]->name, changes.items[i]->count);
    return value_of_resources(pool, merged);
}

static bool check_text(const char *text, size_t max_bytes, GError **err)
{
    if (strlen(text) > max_bytes)
        return error_set(err, ERR__TOO_LARGE, "it is longer than %zu bytes", max_bytes);

    g_autofree char *printable = printable_copy(text);
    return g_str_equal(printable, text) ||
           error_set(err, ERR__BAD_INPUT, "it holds a line break, a control character or bytes that are not UTF-8");
}

/* Names stand unquoted in lists, formats and dumps. */
static const char *read_one_name(const struct reading *in, const char *text, GError **err)
{
    const char *bad = strchr("+-*", *text) ? text : strpbrk(text, "'\"`:|,=;\\");
    const bool keeps_case = in->row->type == VALUE_LABEL || in->row->type == VALUE_LABELS;

    if (!check_text(text, MAX_NAME_BYTES, err))
        return NULL;
    if (bad) {
        error_set(err, ERR__BAD_INPUT, "a name cannot %s %c", bad == text ? "begin with" : "hold", *bad);
        return NULL;
    }
    return keeps_case ? arena_strdup(in->pool, text) : arena_adopt(in->pool, g_ascii_strdown(text, -1));
}

static const char *read_one_choice(const struct reading *in, const char *text, GError **err)
{
    size_t count;
    const char **choices = list_split_in(in->pool, in->row->choices, &count);
    const char *const *choice = keyword_find(text, choices, count, sizeof *choices);

    if (!choice)
        error_set(err, ERR__BAD_INPUT, "it must be one of %s", in->row->choices);
    return choice ? *choice : NULL;
}

static const char *unsigned_name(const char *item)
{
    return item + (*item == '+' || *item == '-');
}

static int compare_items(const void *left, const void *right, void *choices)
{
    const char *first = unsigned_name(*(const char *const *)left);
    const char *second = unsigned_name(*(const char *const *)right);

    return choices ? (int)(strstr(choices, first) - strstr(choices, second)) : strcmp(first, second);
}

static gboolean same_name(const void *item, const void *name)
{
    return g_str_equal(unsigned_name(item), name);
}

static void drop_name(GPtrArray *items, const char *name)
{
    unsigned index;

    if (g_ptr_array_find_with_equal_func(items, name, same_name, &index))
        g_ptr_array_remove_index_fast(items, index);
}

/* A list that amends an inherited one keeps the sign of each item. */
static void amend(GPtrArray *items, char sign, const char *name, bool keeps_signs)
{
    drop_name(items, name);
    if (keeps_signs)
        g_ptr_array_add(items, g_strdup_printf("%c%s", sign, name));
    else if (sign == '+')
        g_ptr_array_add(items, g_strdup(name));
}

/* Only a list of QOS tells empty from unset. */
static const char *join(arena *pool, const struct attribute_row *row, GPtrArray *items, bool keeps_signs)
{
    if (items->len == 0)
        return row->type == VALUE_QOS_LIST && !keeps_signs ? "" : NULL;
    g_ptr_array_sort_with_data(items, compare_items, (void *)row->choices);
    return arena_adopt(pool, list_join(items));
}

static bool amends_inherited(const struct attribute_row *row, const char *list)
{
    return row->type == VALUE_QOS_LIST && (!list || unsigned_name(list) != list);
}

static bool read_list(const struct reading *in, const char **value, GError **err)
{
    const bool replaces = in->form == TERM__FORM__EQUAL && unsigned_name(in->text) == in->text;
    const bool keeps_signs = !replaces && amends_inherited(in->row, *value);
    g_autoptr(GPtrArray) items = list_split(replaces ? NULL : *value);
    g_autoptr(GPtrArray) given = list_split(in->text);
    char sign = in->form == TERM__FORM__REMOVE ? '-' : '+';

    for (size_t i = 0; i < given->len; i++) {
        const char *item = given->pdata[i];
        const char *name = (in->row->choices ? read_one_choice : read_one_name)(in, unsigned_name(item), err);

        if (!name)
            return false;
        if (unsigned_name(item) != item)
            sign = *item;
        amend(items, sign, name, keeps_signs);
        if (items->len > MAX_LIST_ITEMS)
            return error_set(err, ERR__TOO_LARGE, "a list may have %d items", MAX_LIST_ITEMS);
    }
    *value = join(in->pool, in->row, items, keeps_signs);
    return true;
}

static bool read_text(const struct reading *in, const char **value, GError **err)
{
    *value = in->text;
    return check_text(in->text, MAX_TEXT_BYTES, err);
}

static bool read_name(const struct reading *in, const char **value, GError **err)
{
    *value = read_one_name(in, in->text, err);
    return *value != NULL;
}

static bool read_choice(const struct reading *in, const char **value, GError **err)
{
    *value = read_one_choice(in, in->text, err);
    return *value != NULL;
}

static bool read_number(const struct reading *in, const char **value, GError **err)
{
    const enum value_type type = in->row->type;
    uint32_t number;
    bool valid;

    if (type == VALUE_MINUTES)
        valid = duration_parse_minutes(in->text, &number, err);
    else if (type == VALUE_DURATION || (type == VALUE_SECONDS && strchr(in->text, ':')))
        valid = duration_parse_seconds(in->text, &number, err);
    else
        valid = number_parse_u32(in->text, 0, MAX_COUNT, &number, err);
    if (valid)
        *value = arena_printf(in->pool, "%" PRIu32, number);
    return valid;
}

static bool read_decimal(const struct reading *in, const char **value, GError **err)
{
    double number;

    if (!number_parse_decimal(in->text, 0, MAX_FACTOR, &number, err))
        return false;
    *value = arena_printf(in->pool, "%.6f", number);
    return true;
}

static bool read_hours(const struct reading *in, const char **value, GError **err)
{
    double hours;

    if (!number_parse_decimal(in->text, -MAX_HOURS, MAX_HOURS, &hours, err))
        return false;
    *value = value_of_hours(in->pool, hours);
    return true;
}

static bool read_resources(const struct reading *in, const char **value, GError **err)
{
    struct tres_list changes;

    if (!tres_parse(in->pool, in->text, &changes, err))
        return false;
    *value = merge_resources(in->pool, *value, changes);
    return true;
}

static gboolean is_for_site(const void *item, const void *site)
{
    return g_str_has_prefix(item, site) && ((const char *)item)[strlen(site)] == ':';
}

/* text is "south:Operator", or "south:None" to take the level away. */
static bool set_site_level(const struct reading *in, GPtrArray *items, char *text, GError **err)
{
    const char *site = strsep(&text, ":");
    unsigned index;

    if (!text || !*site || !*text)
        return error_set(err, ERR__BAD_INPUT, "each item is a site and a level, as in south:Operator or south:None");
    if (!check_text(site, MAX_NAME_BYTES, err))
        return false;
    if (g_ptr_array_find_with_equal_func(items, site, is_for_site, &index))
        g_ptr_array_remove_index_fast(items, index);
    if (g_ascii_strcasecmp(text, "None") == 0)
        return true;

    const char *level = read_one_choice(in, text, err);
    if (level)
        g_ptr_array_add(items, g_strdup_printf("%s:%s", site, level));
    return level != NULL;
}

/* As in a list of resources, what is not named stays as it is. */
static bool read_site_levels(const struct reading *in, const char **value, GError **err)
{
    g_autoptr(GPtrArray) items = list_split(*value);
    g_autoptr(GPtrArray) given = list_split(in->text);

    EACH_ITEM (char, item, given) {
        if (!set_site_level(in, items, item, err))
            return false;
        if (items->len > MAX_LIST_ITEMS)
            return error_set(err, ERR__TOO_LARGE, "a list may have %d items", MAX_LIST_ITEMS);
    }
    g_ptr_array_sort(items, order_strings);
    *value = items->len ? arena_adopt(in->pool, list_join(items)) : NULL;
    return true;
}

static reader *const readers[] = {
    [VALUE_TEXT] = read_text,       [VALUE_NAME] = read_name,       [VALUE_LABEL] = read_name,
    [VALUE_NAMES] = read_list,      [VALUE_LABELS] = read_list,     [VALUE_QOS_LIST] = read_list,
    [VALUE_CHOICE] = read_choice,   [VALUE_CHOICES] = read_list,    [VALUE_COUNT] = read_number,
    [VALUE_SHARES] = read_number,   [VALUE_MINUTES] = read_number,  [VALUE_SECONDS] = read_number,
    [VALUE_DURATION] = read_number, [VALUE_DECIMAL] = read_decimal, [VALUE_TRES] = read_resources,
    [VALUE_TIME] = read_number,     [VALUE_HOURS] = read_hours,     [VALUE_SITE_LEVELS] = read_site_levels,
};

static bool means_unset(struct clause clause)
{
    const struct attribute_row *row = &attributes[clause.attribute];
    const bool is_wording = row->type == VALUE_TEXT || row->type == VALUE_NAME || row->type == VALUE_LABEL ||
                            readers[row->type] == read_list;

    if (row->type == VALUE_SITE_LEVELS && g_ascii_strcasecmp(clause.text, "None") == 0)
        return true;
    if (!*clause.text || (row->unset && g_ascii_strcasecmp(clause.text, row->unset) == 0))
        return true;
    if (row->type == VALUE_HOURS)
        return false;
    if (row->type == VALUE_SHARES)
        return g_str_equal(clause.text, PARENT_SHARES);
    if (clause.attribute == ATTR_PREEMPT_MODE && g_ascii_strcasecmp(clause.text, "off") == 0)
        return true;
    return is_wording ? g_str_equal(clause.text, "-1") : number_means_unlimited(clause.text);
}

static bool read_value(arena *pool, struct clause clause, const char **value, GError **err)
{
    const struct attribute_row *row = &attributes[clause.attribute];
    const bool assigns = clause.form == TERM__FORM__EQUAL;

    if (!assigns && readers[row->type] != read_list)
        return error_set(err, ERR__BAD_INPUT, "only a list takes += and -=");
    if (row->type == VALUE_SHARES && (!*clause.text || number_means_unlimited(clause.text)))
        *value = "1";
    else if (assigns && means_unset(clause))
        *value = NULL;
    else
        return readers[row->type](&(struct reading){pool, row, clause.form, clause.text}, value, err);
    return true;
}

bool value_apply(arena *pool, struct clause clause, const char **value, GError **err)
{
    if (read_value(pool, clause, value, err))
        return true;

    g_autofree char *start = g_strndup(clause.text, MAX_NAME_BYTES);
    g_autofree char *shown = printable_copy(start);
    return error_prefix(err, "bad %s \"%s\"", attributes[clause.attribute].name, shown);
}

struct clause clause_of(arena *pool, const struct attribute_row *row, const Term *term)
{
    const char *text = term->value ? term->value : "";

    if (row->resource)
        text = arena_printf(pool, "%s=%s", row->resource, *text ? text : "-1");
    return (struct clause){attribute_of(row), term->form, text};
}

/* The letter case goes first, or "Bob" would miss the pair that maps "bob", and then be stored as his namesake. */
const char *value_persons(const struct naming *names, bool keeps_case, const char *text)
{
    if (!names->people)
        return text;
    return naming_read_list(names, keeps_case ? text : arena_adopt(names->pool, g_ascii_strdown(text, -1)));
}

const char *value_format(arena *pool, enum attribute attribute, const char *value)
{
    if (!value)
        return NULL;
    switch (attributes[attribute].type) {
    case VALUE_MINUTES:
        return arena_adopt(pool, duration_format_minutes((uint32_t)value_number(value), DURATION_FULL));
    case VALUE_SECONDS:
    case VALUE_DURATION:
        return arena_adopt(pool, duration_format((int64_t)value_number(value), DURATION_FULL));
    case VALUE_TRES:
        return arena_adopt(pool, tres_format(value_resources(pool, value), TRES_ACCOUNTING_ORDER));
    default:
        return value;
    }
}

const char *value_inherit(arena *pool, enum attribute attribute, const char *own, const char *inherited)
{
    const struct attribute_row *row = &attributes[attribute];

    if (!own)
        return row->traits & INHERITED ? inherited : NULL;
    if (row->type == VALUE_TRES && (row->traits & INHERITED) && inherited)
        return merge_resources(pool, inherited, value_resources(pool, own));
    if (!amends_inherited(row, own))
        return own;

    const char *list = inherited ? inherited : "";
    read_list(&(struct reading){pool, row, TERM__FORM__ADD, own}, &list, NULL);
    return list;
}

const char *value_without(arena *pool, enum attribute attribute, const char *list, const char *name)
{
    const struct attribute_row *row = &attributes[attribute];
    g_autoptr(GPtrArray) items = list_split(list);

    drop_name(items, name);
    return join(pool, row, items, amends_inherited(row, list));
}
