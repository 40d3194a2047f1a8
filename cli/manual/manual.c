#include "cli/manual/manual.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/manual/command_page.h"
#include "cli/manual/completion.h"
#include "cli/manual/inserts.h"
#include "common/process/spawn.h"
#include "common/text/lines.h"

enum {
    MAX_SOURCE_BYTES = 1 << 20
};

#define SOURCE_SUFFIX ".scd"

/* Opens each page, so that no key is broken across lines. */
#define NO_HYPHENS ".nr HY 0\n"

/* Returns the file's path, in the pool; NULL on failure. */
static const char *save(const struct manual_inputs *inputs, const char *folder, const char *name, const char *text,
                        GError **err)
{
    const char *parent = arena_printf(inputs->pool, "%s/%s", inputs->build, folder);
    const char *path = arena_printf(inputs->pool, "%s/%s", parent, name);

    g_mkdir_with_parents(parent, 0755);
    unlink(path); /* GLib would write over it without cutting it short */
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, err) ? path : NULL;
}

static bool run_scdoc(const char *input, const char *output, GError **err)
{
    const int source = open(input, O_RDONLY | O_CLOEXEC);
    const int page = open(output, O_WRONLY | O_APPEND | O_CLOEXEC);
    const struct spawn_spec spec = {(const char *[]){"scdoc", NULL}, SPAWN_DESCRIPTORS(source, page, STDERR_FILENO),
                                    .searches_path = true};
    int status = 0;
    const bool ran = source >= 0 && page >= 0 ? spawn_run(&spec, &status, NULL, NULL, err)
                                              : error_set_errno(err, "could not run scdoc");

    close(source);
    close(page);
    if (!ran)
        return false;
    return error_check_status(status, err) || error_prefix(err, "scdoc <%s", input);
}

/* The whole of its scdoc stays in the build, where scdoc's complaints can be looked up by line. */
static bool write_page(const struct manual_inputs *inputs, const char *name, char section, const char *text,
                       GError **err)
{
    const char *file = arena_printf(inputs->pool, "%s.%c", name, section);
    g_autoptr(GString) page = g_string_new(NULL);

    g_string_printf(page, "%s(%c) \"Skerry " SKERRY_VERSION "\" \"Skerry\"\n\n", name, section);
    if (!inserts_expand(page, inputs, name, text, err))
        return error_prefix(err, "%s", file);

    const char *input = save(inputs, "scdoc", file, page->str, err);
    const char *output =
        input ? save(inputs, arena_printf(inputs->pool, "man/man%c", section), file, NO_HYPHENS, err) : NULL;

    return output && run_scdoc(input, output, err);
}

static const char *read_source(const struct manual_inputs *inputs, const char *sources, const char *file, GError **err)
{
    char *text = lines_read_file(arena_printf(inputs->pool, "%s/%s", sources, file), MAX_SOURCE_BYTES, err);

    return text ? arena_adopt(inputs->pool, text) : NULL;
}

/* The written parts, by the name of their page: "sbatch.1". */
static GHashTable *read_sources(const struct manual_inputs *inputs, const char *sources, GError **err)
{
    g_autoptr(GDir) folder = g_dir_open(sources, 0, err);
    g_autoptr(GHashTable) texts = folder ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;

    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        if (!g_str_has_suffix(file, SOURCE_SUFFIX))
            continue;
        const char *text = read_source(inputs, sources, file, err);

        if (!text)
            return NULL;
        g_hash_table_insert(
            texts, arena_printf(inputs->pool, "%.*s", (int)(strlen(file) - strlen(SOURCE_SUFFIX)), file), (void *)text);
    }
    return g_steal_pointer(&texts);
}

static bool write_pages(const struct manual_inputs *inputs, GHashTable *texts, GError **err)
{
    GHashTableIter walk;
    char *name, *text;

    for (const struct command *command = inputs->commands; command->name; command++) {
        g_autofree char *title = command_title(command, "-");
        char *file = arena_printf(inputs->pool, "%s.1", title);
        const char *written = g_hash_table_lookup(texts, file);
        GString *page = command->syntax ? g_string_new(NULL) : NULL;

        if (!page)
            continue;
        command_page_write(page, command, written ? written : "", inputs->pool);
        g_hash_table_insert(texts, file, arena_adopt(inputs->pool, g_string_free(page, false)));
    }
    for (g_hash_table_iter_init(&walk, texts); g_hash_table_iter_next(&walk, (void **)&name, (void **)&text);) {
        const size_t length = strlen(name) - strlen(".1");

        if (!write_page(inputs, arena_printf(inputs->pool, "%.*s", (int)length, name), name[length + 1], text, err))
            return false;
    }
    return true;
}

static bool write_completion(const struct manual_inputs *inputs, const char *sources, GError **err)
{
    const char *functions = read_source(inputs, sources, "completion.bash", err);
    g_autoptr(GString) script = g_string_new(functions);

    completion_write(script, inputs);
    return functions && save(inputs, "completions", "skerry", script->str, err);
}

bool manual_write(const struct command *commands, const char *sources, const char *build, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct manual_inputs inputs = {pool, commands, build};

    inputs.dbd_rows = inputs_run_program(&inputs, "skerry-dbd", "--tables", err);

    g_autoptr(GHashTable) texts = inputs.dbd_rows ? read_sources(&inputs, sources, err) : NULL;

    return texts && write_pages(&inputs, texts, err) && write_completion(&inputs, sources, err);
}
