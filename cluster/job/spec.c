#include "cluster/job/spec.h"

#include "cluster/job/table.h"
#include "cluster/select/shape.h"

/* Takes packed. */
static struct spec *intern(struct core *core, GBytes *packed, GError **err)
{
    g_autoptr(GBytes) key = packed;
    struct spec *spec = g_hash_table_lookup(core->jobs->specs, key);
    if (spec)
        return spec_share(spec);
    ProtobufCBinaryData bytes = pb_bytes(key);
    const JobSpec *message = job_spec__unpack(NULL, bytes.len, bytes.data);
    if (!message) {
        error_set(err, ERR__STORAGE, "malformed JobSpec");
        return NULL;
    }
    spec = g_new(struct spec, 1);
    *spec = (struct spec){message, shape_acquire(core, message, NULL), g_steal_pointer(&key), .users = 1};
    g_hash_table_insert(core->jobs->specs, spec->packed, spec);
    return spec;
}

struct spec *spec_acquire(struct core *core, const JobSpec *message, GError **err)
{
    struct spec *spec = intern(core, pb_pack(message), err);
    if (spec && !spec->shape && !(spec->shape = shape_acquire(core, message, err))) {
        spec_release(core, spec);
        return NULL;
    }
    return spec;
}

struct spec *spec_keep(struct core *core, const JobSpec *message)
{
    return intern(core, pb_pack(message), NULL);
}

struct spec *spec_restore(struct core *core, ProtobufCBinaryData packed, GError **err)
{
    return intern(core, g_bytes_new(packed.data, packed.len), err);
}

struct spec *spec_share(struct spec *spec)
{
    spec->users++;
    return spec;
}

void spec_release(struct core *core, struct spec *spec)
{
    if (!spec || --spec->users)
        return;
    g_hash_table_remove(core->jobs->specs, spec->packed);
    shape_release(core, spec->shape);
    job_spec__free_unpacked((JobSpec *)spec->message, NULL);
    g_bytes_unref(spec->packed);
    g_free(spec);
}

void spec_amend(struct core *core, struct component *component, const JobSpec *changes)
{
    JobSpec amended = *component->spec->message;
    pb_overlay(&amended, changes);
    struct spec *spec = spec_keep(core, &amended);
    spec_release(core, component->spec);
    component->spec = spec;
}
