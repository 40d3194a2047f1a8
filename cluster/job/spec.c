#include "cluster/job/spec.h"

#include <string.h>

#include "cluster/job/table.h"
#include "cluster/select/shape.h"

#define FIELD(member) offsetof(JobSpec, member)
#define CAPTION(message, index) G_STRUCT_MEMBER(const char *, message, caption_fields[index])

/* A spec's captions are these, end to end, each closed by a NUL. One that is set begins with IS_SET, or is
 * only DITTO if it equals the one before, as the two folders mostly do. */
static const size_t caption_fields[] = {
    FIELD(name),        FIELD(comment), FIELD(work_dir), FIELD(submit_dir), FIELD(command),
    FIELD(submit_line), FIELD(input),   FIELD(output),   FIELD(error),
};
#define IS_SET '='
#define DITTO '"'

/* A JobSpec without captions. */
struct essence {
    JobSpec *message;
    const struct shape *shape;
    GBytes *packed;
    unsigned users;
};

struct specs {
    GHashTable *essences; /* by their packed messages */
    GHashTable *all;      /* the set of struct spec */
};

static unsigned hash_spec(const void *item)
{
    const struct spec *spec = item;
    unsigned hash = g_direct_hash(spec->essence);
    for (size_t i = 0; i < spec->captions_size; i++)
        hash = hash * 33 + (unsigned char)spec->captions[i];
    return hash;
}

static gboolean same_spec(const void *left, const void *right)
{
    const struct spec *one = left, *other = right;
    return one->essence == other->essence && one->captions_size == other->captions_size &&
           memcmp(one->captions, other->captions, one->captions_size) == 0;
}

struct specs *specs_new(void)
{
    struct specs *specs = g_new(struct specs, 1);
    *specs = (struct specs){g_hash_table_new(g_bytes_hash, g_bytes_equal), g_hash_table_new(hash_spec, same_spec)};
    return specs;
}

void specs_free(struct specs *specs)
{
    g_hash_table_unref(specs->essences);
    g_hash_table_unref(specs->all);
    g_free(specs);
}

/* A new one has no users yet. */
static struct essence *find_essence(struct core *core, ProtobufCBinaryData packed)
{
    g_autoptr(GBytes) key = g_bytes_new_static(packed.data, packed.len);
    struct essence *essence = g_hash_table_lookup(core->jobs->specs->essences, key);
    JobSpec *message = essence ? NULL : job_spec__unpack(NULL, packed.len, packed.data);
    if (!message)
        return essence;
    essence = g_new(struct essence, 1);
    *essence = (struct essence){message, shape_acquire(core, message, NULL), g_bytes_new(packed.data, packed.len)};
    g_hash_table_insert(core->jobs->specs->essences, essence->packed, essence);
    return essence;
}

static void release_essence(struct core *core, struct essence *essence)
{
    if (--essence->users)
        return;
    g_hash_table_remove(core->jobs->specs->essences, essence->packed);
    shape_release(core, essence->shape);
    job_spec__free_unpacked(essence->message, NULL);
    g_bytes_unref(essence->packed);
    g_free(essence);
}

static struct spec *intern(struct core *core, struct essence *essence, const void *captions, size_t size)
{
    g_autofree struct spec *spec = g_malloc(sizeof *spec + size);
    *spec = (struct spec){essence->message, essence->shape, essence, .users = 1, .captions_size = size};
    memcpy(spec->captions, captions, size);
    struct spec *known = g_hash_table_lookup(core->jobs->specs->all, spec);
    if (known)
        return spec_share(known);
    essence->users++;
    g_hash_table_add(core->jobs->specs->all, spec);
    return g_steal_pointer(&spec);
}

struct spec *spec_keep(struct core *core, const JobSpec *message)
{
    JobSpec bare = *message;
    g_autoptr(GString) captions = g_string_sized_new(256);
    for (size_t i = 0; i < G_N_ELEMENTS(caption_fields); i++) {
        if (i > 0 && CAPTION(message, i) && g_strcmp0(CAPTION(message, i), CAPTION(message, i - 1)) == 0)
            g_string_append_c(captions, DITTO);
        else if (CAPTION(message, i))
            g_string_append(g_string_append_c(captions, IS_SET), CAPTION(&bare, i));
        g_string_append_c(captions, '\0');
        CAPTION(&bare, i) = NULL;
    }
    g_autoptr(GBytes) packed = pb_pack(&bare);
    return intern(core, find_essence(core, pb_bytes(packed)), captions->str, captions->len);
}

struct spec *spec_acquire(struct core *core, const JobSpec *message, GError **err)
{
    struct spec *spec = spec_keep(core, message);
    if (spec->shape)
        return spec;
    shape_release(core, shape_acquire(core, message, err)); /* for the reason */
    spec_release(core, spec);
    return NULL;
}

ProtobufCBinaryData spec_save(const struct spec *spec, arena *pool)
{
    const ProtobufCBinaryData packed = pb_bytes(spec->essence->packed);
    const ProtobufCBinaryData saved = {spec_size(spec), arena_alloc(pool, spec_size(spec))};
    memcpy(saved.data, spec->captions, spec->captions_size);
    if (packed.len)
        memcpy(saved.data + spec->captions_size, packed.data, packed.len);
    return saved;
}

struct spec *spec_restore(struct core *core, ProtobufCBinaryData saved, GError **err)
{
    size_t size = 0, count = 0;
    for (; size < saved.len && count < G_N_ELEMENTS(caption_fields); size++)
        count += saved.data[size] == '\0';
    struct essence *essence = count == G_N_ELEMENTS(caption_fields)
                                  ? find_essence(core, (ProtobufCBinaryData){saved.len - size, saved.data + size})
                                  : NULL;
    if (essence)
        return intern(core, essence, saved.data, size);
    error_set(err, ERR__STORAGE, "malformed JobSpec");
    return NULL;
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
    g_hash_table_remove(core->jobs->specs->all, spec);
    release_essence(core, spec->essence);
    g_free(spec);
}

static const char *text_of(const char *caption)
{
    return *caption ? caption + 1 : NULL;
}

JobSpec spec_whole(const struct spec *spec)
{
    JobSpec whole = *spec->message;
    const char *caption = spec->captions;
    for (size_t i = 0; i < G_N_ELEMENTS(caption_fields); i++, caption += strlen(caption) + 1)
        CAPTION(&whole, i) = i > 0 && *caption == DITTO ? CAPTION(&whole, i - 1) : text_of(caption);
    return whole;
}

const char *spec_name(const struct spec *spec)
{
    return text_of(spec->captions);
}

size_t spec_size(const struct spec *spec)
{
    return spec->captions_size + g_bytes_get_size(spec->essence->packed);
}

void spec_amend(struct core *core, struct component *component, const JobSpec *changes)
{
    JobSpec amended = spec_whole(component->spec);
    pb_overlay(&amended, changes);
    struct spec *spec = spec_keep(core, &amended);
    spec_release(core, component->spec);
    component->spec = spec;
}
