#include "cli/simulator/simulator.h"

#include <stdio.h>
#include <sys/wait.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static bool run_program(FILE *input, FILE *output, GError **err)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", err);
    if (!self)
        return false;
    g_autofree char *folder = g_path_get_dirname(self);
    g_autofree char *program = g_build_filename(folder, "skerry-simulate", NULL);
    GPid child;
    int status;
    if (!g_spawn_async_with_fds(NULL, (char *[]){program, NULL}, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child,
                                fileno(input), fileno(output), -1, err))
        return false;
    if (waitpid(child, &status, 0) < 0)
        return error_set_errno(err, "could not wait for %s", program);
    return g_spawn_check_wait_status(status, err) || error_prefix(err, "%s", program);
}

static const Fates *read_fates(FILE *output, arena *pool, GError **err)
{
    g_autoptr(GMappedFile) written = g_mapped_file_new_from_fd(fileno(output), false, err);
    g_autoptr(GBytes) packed = written ? g_mapped_file_get_bytes(written) : NULL;
    const Fates *fates = packed ? pb_unpack(pool, &fates__descriptor, pb_bytes(packed), err) : NULL;
    if (!fates || !fates->failure)
        return fates;
    error_set(err, fates->failure->code, "%s", fates->failure->message);
    return NULL;
}

const Fates *simulator_run(const Simulation *plan, arena *pool, GError **err)
{
    g_autoptr(FILE) input = tmpfile();
    g_autoptr(FILE) output = tmpfile();
    g_autoptr(GBytes) packed = pb_pack(plan);
    ProtobufCBinaryData bytes = pb_bytes(packed);
    if (!input || !output || fwrite(bytes.data, 1, bytes.len, input) != bytes.len || fflush(input) != 0) {
        error_set_errno(err, "could not write a temporary file");
        return NULL;
    }
    return run_program(input, output, err) ? read_fates(output, pool, err) : NULL;
}
