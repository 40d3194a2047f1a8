/* skerry-simulate: runs controller cores for the commands, which do not link them. It reads a packed Simulation from
 * the file that is its standard input, and writes the packed Fates. */
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "cluster/simulate/simulate.h"
#include "common/base/envelope.h"

#define BAR_WIDTH 50

static void draw_progress(size_t done, size_t total)
{
    static size_t drawn = SIZE_MAX;
    size_t filled = total ? done * BAR_WIDTH / total : BAR_WIDTH;
    if (filled == drawn)
        return;
    drawn = filled;
    g_autofree char *bar = g_strnfill(filled, '#');
    (void)fprintf(stderr, "\r[%-*s] %zu of %zu jobs", BAR_WIDTH, bar, done, total);
}

static Fates *run(arena *pool, GError **err)
{
    g_autoptr(GMappedFile) input = g_mapped_file_new_from_fd(STDIN_FILENO, false, err);
    g_autoptr(GBytes) packed = input ? g_mapped_file_get_bytes(input) : NULL;
    const Simulation *plan = packed ? pb_unpack(pool, &simulation__descriptor, pb_bytes(packed), err) : NULL;
    if (!plan)
        return NULL;
    bool watched = isatty(STDERR_FILENO);
    Fates *fates = simulate(plan, watched ? draw_progress : NULL, pool, err);
    if (watched)
        (void)fputs("\r\033[K", stderr);
    return fates;
}

int main(int argc, char **argv G_GNUC_UNUSED)
{
    if (argc > 1 || isatty(STDIN_FILENO) || sodium_init() < 0) {
        (void)fputs("skerry-simulate: error: this program is run by others: see skerry simulate --help\n", stderr);
        return EXIT_FAILURE;
    }
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) err = NULL;
    Fates *fates = run(pool, &err);
    if (!fates) {
        fates = PB_NEW(pool, fates);
        fates->failure = failure_of(err, pool);
    }
    ProtobufCBinaryData packed = pb_pack_in(pool, fates);
    return fwrite(packed.data, 1, packed.len, stdout) == packed.len && fflush(stdout) == 0 ? EXIT_SUCCESS
                                                                                           : EXIT_FAILURE;
}
