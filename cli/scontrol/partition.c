/* Showing, creating, changing and deleting partitions. Edits take the keys of a PartitionName line, and the controller
 * judges their values. */
#include "cli/scontrol/actions.h"

#include <string.h>

#include "cli/option/keyword.h"
#include "common/base/each.h"
#include "common/client/fields/partition.h"
#include "common/conf/partition.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

const char *scontrol_partition_keys(const char *suffix, arena *pool)
{
    return setting_keys(partition_settings, suffix, pool);
}

/* The key in full, if word is one or the start of only one. */
static const char *find_key(const char *word, arena *pool, GError **err)
{
    const struct setting *whole = setting_find(partition_settings, word), *found = NULL;
    size_t count = 0;

    for (const struct setting *row = partition_settings; row->key && !whole; row++) {
        if (keyword_matches(word, row->key)) {
            found = row;
            count++;
        }
    }
    if (whole || count == 1)
        return whole ? whole->key : found->key;
    error_set(err, ERR__UNSUPPORTED,
              count ? "Invalid input: \"%s\" is the start of several keys"
                    : "Update of this parameter is not supported: %s",
              word);
    if (count == 0)
        suggest(err, word, scontrol_partition_keys("", pool));
    return NULL;
}

/* What "show partition" prints for a setting that is unset may be pasted back. */
static const char *plain_value(const char *key, const char *value)
{
    if (g_str_equal(key, "OverTimeLimit") && g_ascii_strcasecmp(value, "NONE") == 0)
        return "0";
    return list_contains("N/A,(null)", value) ? "" : value;
}

static bool add_word(PartitionEdit *edit, const char *word, arena *pool, GError **err)
{
    const struct keyword_pair pair = keyword_split(word, pool);
    const char *key = find_key(pair.key, pool, err);

    if (!key)
        return false;
    if (!pair.value || (pair.change && !g_str_equal(key, "Nodes")))
        return error_set(err, ERR__BAD_INPUT, "Invalid input: \"%s\" needs \"=\" and a value", pair.key);
    if (g_str_equal(key, "PartitionName")) {
        edit->name = pair.value;
        return true;
    }

    Setting *setting = PB_NEW(pool, setting);

    setting->name = pair.change ? arena_printf(pool, "%s%c", key, pair.change) : key;
    setting->value = plain_value(key, pair.value);
    PB_ADD(pool, edit, settings, setting);
    return true;
}

static bool send_edit(struct session *session, PartitionEdit__Action action, char **words, GError **err)
{
    PartitionEdit edit = PARTITION_EDIT__INIT;

    edit.name = "";
    edit.action = action;
    for (; *words; words++) {
        if (!add_word(&edit, *words, session->pool, err))
            return false;
    }
    if (!*edit.name)
        return error_set(err, ERR__BAD_INPUT, "PartitionName must be given");
    if (action == PARTITION_EDIT__ACTION__UPDATE && edit.n_settings == 0)
        return error_set(err, ERR__BAD_INPUT, "No changes specified");
    if (action == PARTITION_EDIT__ACTION__DELETE && edit.n_settings > 0)
        return error_set(err, ERR__BAD_INPUT, "too many arguments: a partition is deleted by its name alone");
    return session_call(session, VERB__PARTITION_EDIT, &edit, err) != NULL;
}

bool scontrol_create_partition(struct session *session, char **words, GError **err)
{
    return send_edit(session, PARTITION_EDIT__ACTION__CREATE, words, err);
}

bool scontrol_update_partition(struct session *session, char **words, GError **err)
{
    return send_edit(session, PARTITION_EDIT__ACTION__UPDATE, words, err);
}

bool scontrol_delete_partition(struct session *session, char **words, GError **err)
{
    return send_edit(session, PARTITION_EDIT__ACTION__DELETE, words, err);
}

bool scontrol_show_partition(struct session *session, char **words, GError **err)
{
    g_autoptr(GPtrArray) partitions = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GString) visible = g_string_new(NULL);
    struct source from = {0};

    if (!session_check_words(words, 1, err) || !session_connect(session, &from, err) ||
        !listing_partitions(from, partitions, err))
        return false;
    EACH_ITEM (PartitionView, partition, partitions) {
        if (*words ? g_str_equal(*words, partition->name) : session->all_partitions || !partition->hidden)
            g_ptr_array_add(rows, partition);
        if (!partition->hidden)
            g_string_append_printf(visible, "%s,", partition->name);
    }
    if (rows->len || (session->json && !*words))
        return session_print(session, "partitions", partition_fields, rows, err);
    if (!*words)
        return session_print_line(session, "No partitions in the system");
    error_set(err, ERR__NOT_FOUND, "Partition %s not found", *words);
    return suggest(err, *words, visible->str);
}
