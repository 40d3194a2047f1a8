#include "cluster/shell/clock.h"

#include <stdlib.h>
#include <time.h>

#include "common/daemon/log.h"

enum {
    LEAST_STEP_MS = 2000,
    AGREEMENT_MS = 1500, /* so that it takes more than a beacon that was delayed */
};

/* Unlike the monotonic clock, it goes on while the host is suspended, as jobs on other hosts do. */
static int64_t since_boot_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct core *clock_new_core(const struct conf *conf, GError **err)
{
    g_autofree char *boot_id = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, err))
        return NULL;
    int64_t up_ms = since_boot_ms();
    struct core *core = core_new(conf, g_get_real_time() / 1000, err);
    if (core)
        core_set_boot(core, g_str_hash(boot_id), up_ms);
    return core;
}

int64_t clock_now_ms(const struct core *core)
{
    return since_boot_ms() + core->record.clock_offset_ms;
}

int64_t clock_hear_dbd(struct clock_watch *watch, const struct core *core, const DbdBeacon *beacon)
{
    int64_t wall_ms = g_get_real_time() / 1000, step_ms = wall_ms - clock_now_ms(core);
    if (llabs(step_ms) < LEAST_STEP_MS) {
        *watch = (struct clock_watch){0};
        return 0;
    }
    if (!watch->has_warned)
        log_error("this host's clock has stepped by %+.0f s: keeping the old time until skerry-dbd's clock agrees",
                  (double)step_ms / 1000);
    watch->has_warned = true;
    if (!beacon->has_clock_ms || llabs(beacon->clock_ms - wall_ms) > llabs(step_ms) / 4)
        watch->agreed_since_ms = 0;
    else if (!watch->agreed_since_ms)
        watch->agreed_since_ms = since_boot_ms();
    if (!watch->agreed_since_ms || since_boot_ms() < watch->agreed_since_ms + AGREEMENT_MS)
        return 0;

    /* Rounded down, because reports leave out a job that lies in their future. */
    return step_ms - (step_ms % 1000 + 1000) % 1000;
}
