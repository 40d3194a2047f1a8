#include "common/client/fields/setting.h"

static bool is_count(const struct setting_type *type)
{
    return type == &setting_number || type == &setting_positive || type == &setting_port || type == &setting_limit ||
           type == &setting_megabytes || type == &setting_memory_per_cpu || type == &setting_memory_per_node;
}

struct cell setting_cell(const struct setting *row, const char *text)
{
    const struct setting_type *type = row ? row->type : NULL;
    const char *unit = text;
    uint64_t count;
    uint32_t time;

    if (!text || g_str_equal(text, "(null)"))
        return cell_none();
    if (type == &setting_flag)
        return cell_flag(g_ascii_strcasecmp(text, "yes") == 0);
    if (is_count(type))
        return number_scan(&unit, &count) ? cell_number((int64_t)count) : cell_none();
    if (type == &setting_minutes && duration_parse_minutes(text, &time, NULL))
        return cell_limit(time);
    if (type == &setting_seconds && duration_parse_seconds(text, &time, NULL))
        return cell_limit(time);
    return cell_text(text);
}
