#include "cli/simulator/simulator.h"

#include <stdio.h>

#include "common/process/spawn.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static bool run_program(FILE *input, FILE *output, GError **err)
{
    const char *program = spawn_sibling("skerry-simulate");
    const struct spawn_spec spec = {(const char *[]){program, NULL},
                                    SPAWN_DESCRIPTORS(fileno(input), fileno(output), STDERR_FILENO)};
    int status = 0;
    return spawn_run(&spec, &status, NULL, NULL, err) &&
           (error_check_status(status, err) || error_prefix(err, "%s", program));
}

static const Fates *read_fates(FILE *output, arena *pool, GError **err)
{
    g_autoptr(GMappedFile) written = g_mapped_file_new_from_fd(fileno(output), false, err);
    g_autoptr(GBytes) packed = written ? g_mapped_file_get_bytes(written) : NULL;
    const Fates *fates = packed ? pb_unpack_lenient(pool, &fates__descriptor, pb_bytes(packed), err) : NULL;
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
