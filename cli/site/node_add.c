/* skerry node add: a line at the end of slurm.conf, and a reconfiguration. */
#include "cli/site/node.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/command/reconfigure.h"
#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/lines.h"

/* After a line end, in case the file lacks its last. */
static const char *compose_line(const struct request *request, const char *file_text, GError **err)
{
    g_autoptr(GString) line = g_string_new(g_str_has_suffix(file_text, "\n") ? "" : "\n");

    if (!*request->operands || g_ascii_strncasecmp(*request->operands, "NodeName=", strlen("NodeName=")) != 0) {
        error_set(err, ERR__BAD_INPUT, "expected NodeName=NAME first, as skerry-noded -C prints it");
        return NULL;
    }
    for (char **word = request->operands; *word; word++) {
        const char *equals = strchr(*word, '=');
        if (!equals || strpbrk(*word, "\n\"")) {
            error_set(err, ERR__BAD_INPUT, "expected Key=Value, not \"%s\"", *word);
            return NULL;
        }
        reader_append_pair(line, arena_printf(request->pool, "%.*s", (int)(equals - *word), *word), equals + 1);
        g_string_append_c(line, word[1] ? ' ' : '\n');
    }
    return arena_strdup(request->pool, line->str);
}

/* The name of the first node that the line adds, in pool. */
static const char *check_line(const char *path, const char *file_text, const char *line, arena *pool, GError **err)
{
    const char *longer = arena_printf(pool, "%s%s", file_text, line);
    g_autoptr(slurm_conf) before = conf_load_source((struct conf_source){path, file_text}, NULL);
    g_autoptr(slurm_conf) after = conf_load_source((struct conf_source){path, longer}, err);

    if (!after || !conf_check_safe(after, err))
        return NULL;
    EACH_ITEM (const struct node_conf, node, after->nodes)
        if (!before || !conf_find_node(before, node->name))
            return arena_strdup(pool, node->name);
    error_set(err, ERR__BAD_INPUT, "the line adds no node");
    return NULL;
}

/* NULL with err set if the controller cannot be asked. */
static const NodePage *look_up(client *link, const char *name, arena *pool, GError **err)
{
    NodeQuery query = NODE_QUERY__INIT;

    PB_ADD(pool, &query, names, name);
    return client_call(link, pool, (struct call){VERB__NODE_LIST, .request = &query}, err);
}

/* The line stays unless the controller is known not to have taken it. */
static bool append_and_apply(client *link, FILE *file, const char *line, const char *name, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const char *path = client_conf(link)->path;
    const off_t size = lseek(fileno(file), 0, SEEK_END);
    const bool is_written = (fputs(line, file) >= 0 && fflush(file) == 0 && fsync(fileno(file)) == 0) ||
                            error_set_errno(err, "could not add to %s", path);
    const bool is_applied = is_written && reconfigure_cluster(link, NULL, err);
    const NodePage *page = is_written ? look_up(link, name, pool, NULL) : NULL;

    if (is_written && (!page || page->n_nodes > 0)) {
        printf("Added to %s: %s", path, line + (*line == '\n'));
        if (page && page->nodes[0]->n_partitions == 0)
            command_note("warning: no partition has %s: add it to one in %s", name, path);
        return is_applied;
    }
    if (ftruncate(fileno(file), size) < 0)
        command_note("error: could not take the line out of %s again", path);
    return is_applied && error_set(err, ERR__BAD_INPUT, "the controller does not read %s: run this on its host", path);
}

bool node_add(const struct request *request, GError **err)
{
    g_autoptr(client) link = command_open_client(err);
    const char *path = link ? client_conf(link)->path : NULL;
    g_autofree char *text = link ? lines_read_file(path, READER_MAX_BYTES, err) : NULL;
    const char *line = text ? compose_line(request, text, err) : NULL;
    const char *name = line ? check_line(path, text, line, request->pool, err) : NULL;

    if (!name || !look_up(link, name, request->pool, err))
        return false;
    FILE *file = fopen(path, "ae");
    if (!file)
        return error_set_errno(err, "cannot add to %s", path);
    const bool is_added = append_and_apply(link, file, line, name, err);
    (void)fclose(file);
    return is_added;
}
