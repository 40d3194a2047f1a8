#include "common/text/signals.h"

#include <signal.h>
#include <string.h>

#include "common/text/number.h"

bool signal_parse(const char *text, uint32_t *number, GError **err)
{
    const char *name = g_ascii_strncasecmp(text, "SIG", strlen("SIG")) == 0 ? text + strlen("SIG") : text;
    for (int candidate = 1; candidate < NSIG; candidate++) {
        const char *known = sigabbrev_np(candidate);
        if (known && g_ascii_strcasecmp(name, known) == 0) {
            *number = candidate;
            return true;
        }
    }
    return number_parse_u32(text, 0, NSIG - 1, number, NULL) ||
           error_set(err, ERR__BAD_INPUT, "Unknown job signal: %s", text);
}
