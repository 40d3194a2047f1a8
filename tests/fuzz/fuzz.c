/* libFuzzer's entry points. With $FUZZ_TARGET, a program writes that target's seeds to ./corpus and runs it; without,
 * it lists its targets. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <string.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *chosen;

char *fuzz_take_line(struct fuzz_input *input)
{
    char *line = input->text;
    input->text = strchrnul(line, '\n');
    if (*input->text)
        *input->text++ = '\0';
    return line;
}

static void plant_seeds(void)
{
    for (size_t i = 0; i < FUZZ_MAX_SEEDS && chosen->seeds[i]; i++) {
        g_autofree char *path = g_strdup_printf("corpus/seed-%zu", i);
        g_file_set_contents(path, chosen->seeds[i], -1, NULL);
    }
}

int LLVMFuzzerInitialize(int *count G_GNUC_UNUSED, char ***arguments G_GNUC_UNUSED)
{
    const char *name = g_getenv("FUZZ_TARGET");
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        if (!name)
            puts(target->name);
        else if (g_str_equal(name, target->name))
            chosen = target;
    }
    if (!chosen)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    plant_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(arena) pool = arena_new();
    /* Not in the arena, where a read past its end would go unseen. */
    g_autofree char *text = memcpy(g_malloc0(size + 1), data, size);
    if (chosen->names_files)
        g_strdelimit(text, "/", '_');
    chosen->run((struct fuzz_input){text, {size, (uint8_t *)data}, pool});
    return 0;
}
