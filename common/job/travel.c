/* Trims a job for another site. */
#include "common/job/travel.h"

#include <string.h>

#include "common/job/traits.h"

void travel_spec(JobSpec *spec)
{
    if (!spec->work_dir_given)
        spec_clear_fields(spec, SPEC_SITE_PATH);
}

static ProtobufCBinaryData named_variables(arena *pool, const Payload *payload)
{
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    const char *next = (const char *)payload->environment.data;
    uint8_t *kept = arena_alloc(pool, payload->environment.len + 1);
    size_t size = 0;

    for (size_t i = 0; i < payload->n_named_variables; i++)
        g_hash_table_add(named, (char *)payload->named_variables[i]);
    for (size_t at = 0; at < payload->environment.len;) {
        g_autofree char *variable = g_strndup(next + at, strnlen(next + at, payload->environment.len - at));
        g_autofree char *name = g_strndup(variable, strcspn(variable, "="));
        const size_t length = strlen(variable) + 1;
        if (g_hash_table_contains(named, name)) {
            memcpy(kept + size, variable, length);
            size += length;
        }
        at += length;
    }
    return (ProtobufCBinaryData){size, kept};
}

bool travel_payload(arena *pool, ProtobufCBinaryData *packed, GError **err)
{
    Payload *payload = pb_unpack(pool, &payload__descriptor, *packed, err);

    if (!payload)
        return false;
    PB_SET(payload, environment, named_variables(pool, payload));
    PB_SET(payload, login_environment, true);
    payload->n_limits = 0;
    *packed = pb_pack_in(pool, payload);
    return true;
}
