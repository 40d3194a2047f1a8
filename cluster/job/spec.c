#include "cluster/job/spec.h"

#include <string.h>

#include "cluster/job/table.h"
#include "cluster/select/shape.h"

#define CAPTION(message, field) G_STRUCT_MEMBER(const char *, message, (field)->offset)

/* In memory, a spec's captions lie end to end, each closed by a NUL. One that is set begins with IS_SET, or is only
 * DITTO if it equals the one before, as the two folders mostly do. */
#define MAX_CAPTIONS 16
#define IS_SET '='
#define DITTO '"'

/* A JobSpec without captions. */
struct shared_spec {
    JobSpec *message;
    const struct shape *shape;
    GBytes *packed;
    GBytes *queue_terms;
    unsigned traits;
    unsigned users;
};

struct specs {
    GHashTable *shared_specs; /* by their packed messages */
    GHashTable *all;          /* the set of struct spec */
};

static unsigned hash_spec(const void *item)
{
    const struct spec *spec = item;
    unsigned hash = g_direct_hash(spec->shared_spec);
    for (size_t i = 0; i < spec->captions_size; i++)
        hash = hash * 33 + (unsigned char)spec->captions[i];
    return hash;
}

static gboolean same_spec(const void *left, const void *right)
{
    const struct spec *one = left, *other = right;
    return one->shared_spec == other->shared_spec && one->captions_size == other->captions_size &&
           memcmp(one->captions, other->captions, one->captions_size) == 0;
}

struct specs *specs_new(void)
{
    g_assert(spec_fields_with(SPEC_CAPTION)->count <= MAX_CAPTIONS);
    struct specs *specs = g_new(struct specs, 1);
    *specs = (struct specs){g_hash_table_new(g_bytes_hash, g_bytes_equal), g_hash_table_new(hash_spec, same_spec)};
    return specs;
}

void specs_free(struct specs *specs)
{
    g_hash_table_unref(specs->shared_specs);
    g_hash_table_unref(specs->all);
    g_free(specs);
}

/* A new one has no users yet. NULL if the message is malformed, or has captions or unknown fields. */
static struct shared_spec *find_shared_spec(struct core *core, ProtobufCBinaryData packed)
{
    g_autoptr(GBytes) key = g_bytes_new_static(packed.data, packed.len);
    struct shared_spec *shared_spec = g_hash_table_lookup(core->jobs->specs->shared_specs, key);
    JobSpec *message = shared_spec ? NULL : job_spec__unpack(NULL, packed.len, packed.data);
    if (!message)
        return shared_spec;
    unsigned traits = spec_traits(message);
    if ((traits & SPEC_CAPTION) || !pb_check_known(message, NULL)) {
        job_spec__free_unpacked(message, NULL);
        return NULL;
    }
    shared_spec = g_new(struct shared_spec, 1);
    *shared_spec =
        (struct shared_spec){message, shape_acquire(core, message, NULL), g_bytes_new(packed.data, packed.len),
                             spec_pack_fields(message, SPEC_QUEUE_TERM), traits};
    g_hash_table_insert(core->jobs->specs->shared_specs, shared_spec->packed, shared_spec);
    return shared_spec;
}

static void release_shared_spec(struct core *core, struct shared_spec *shared_spec)
{
    if (--shared_spec->users)
        return;
    g_hash_table_remove(core->jobs->specs->shared_specs, shared_spec->packed);
    shape_release(core, shared_spec->shape);
    job_spec__free_unpacked(shared_spec->message, NULL);
    g_bytes_unref(shared_spec->packed);
    g_bytes_unref(shared_spec->queue_terms);
    g_free(shared_spec);
}

static bool is_ditto(const ProtobufCBinaryData *texts, size_t i)
{
    return i > 0 && texts[i].data && texts[i - 1].data && texts[i].len == texts[i - 1].len &&
           memcmp(texts[i].data, texts[i - 1].data, texts[i].len) == 0;
}

/* There is a text for each caption, without data if it is unset. */
static struct spec *spec_new(struct shared_spec *shared_spec, const ProtobufCBinaryData *texts)
{
    const struct spec_fields *captions = spec_fields_with(SPEC_CAPTION);
    size_t size = 0;
    for (size_t i = 0; i < captions->count; i++)
        size += !texts[i].data ? 1 : is_ditto(texts, i) ? 2 : texts[i].len + 2;
    struct spec *spec = g_malloc(sizeof *spec + size);
    *spec = (struct spec){shared_spec->message, shared_spec->shape, shared_spec, .users = 1, .captions_size = size};
    char *end = spec->captions;
    for (size_t i = 0; i < captions->count; i++) {
        if (is_ditto(texts, i)) {
            *end++ = DITTO;
        } else if (texts[i].data) {
            *end++ = IS_SET;
            end = mempcpy(end, texts[i].data, texts[i].len);
        }
        *end++ = '\0';
    }
    return spec;
}

static struct spec *intern(struct core *core, struct shared_spec *shared_spec, const ProtobufCBinaryData *texts)
{
    g_autofree struct spec *spec = spec_new(shared_spec, texts);
    struct spec *known = g_hash_table_lookup(core->jobs->specs->all, spec);
    if (known)
        return spec_share(known);
    shared_spec->users++;
    g_hash_table_add(core->jobs->specs->all, spec);
    return g_steal_pointer(&spec);
}

struct spec *spec_keep(struct core *core, const JobSpec *message)
{
    const struct spec_fields *captions = spec_fields_with(SPEC_CAPTION);
    JobSpec bare = *message;
    ProtobufCBinaryData texts[MAX_CAPTIONS];
    for (size_t i = 0; i < captions->count; i++) {
        const char *text = CAPTION(message, captions->items[i]);
        texts[i] = (ProtobufCBinaryData){text ? strlen(text) : 0, (uint8_t *)text};
        CAPTION(&bare, captions->items[i]) = NULL;
    }
    g_autoptr(GBytes) packed = pb_pack(&bare);
    return intern(core, find_shared_spec(core, pb_bytes(packed)), texts);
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

static const char *text_of(const char *caption)
{
    return *caption ? caption + 1 : NULL;
}

static JobSpec with_captions(JobSpec message, const struct spec *spec)
{
    const struct spec_fields *captions = spec_fields_with(SPEC_CAPTION);
    const char *caption = spec->captions;
    for (size_t i = 0; i < captions->count; i++, caption += strlen(caption) + 1)
        CAPTION(&message, captions->items[i]) =
            i > 0 && *caption == DITTO ? CAPTION(&message, captions->items[i - 1]) : text_of(caption);
    return message;
}

/* Two packed messages, end to end, are one with the fields of both. */
ProtobufCBinaryData spec_save(const struct spec *spec, arena *pool)
{
    const JobSpec captions = with_captions((JobSpec)JOB_SPEC__INIT, spec);
    const ProtobufCBinaryData shared_spec = pb_bytes(spec->shared_spec->packed);
    const size_t size = job_spec__get_packed_size(&captions) + shared_spec.len;
    uint8_t *saved = arena_alloc(pool, size);
    uint8_t *end = saved + job_spec__pack(&captions, saved);
    if (shared_spec.len)
        memcpy(end, shared_spec.data, shared_spec.len);
    return (ProtobufCBinaryData){size, saved};
}

/* Moves the first field of a packed JobSpec to texts, if it is a caption. */
static bool take_caption(ProtobufCBinaryData *packed, ProtobufCBinaryData *texts)
{
    const struct spec_fields *captions = spec_fields_with(SPEC_CAPTION);
    ProtobufCBinaryData rest = *packed, text;
    const ProtobufCFieldDescriptor *field = pb_take_string(&rest, &job_spec__descriptor, &text);
    for (size_t i = 0; field && i < captions->count; i++) {
        if (field == captions->items[i]) {
            texts[i] = text;
            *packed = rest;
            return true;
        }
    }
    return false;
}

/* As spec_save leaves it, the captions come first, and what follows is found by its bytes without being unpacked. Only
 * a spec that was saved when the captions were other fields must be unpacked whole. */
struct spec *spec_restore(struct core *core, ProtobufCBinaryData saved, GError **err)
{
    ProtobufCBinaryData texts[MAX_CAPTIONS] = {0}, rest = saved;
    while (take_caption(&rest, texts))
        continue;
    struct shared_spec *shared_spec = find_shared_spec(core, rest);
    if (shared_spec)
        return intern(core, shared_spec, texts);
    g_autoptr(arena) pool = arena_new();
    const JobSpec *whole = pb_unpack(pool, &job_spec__descriptor, saved, err);
    return whole ? spec_keep(core, whole) : NULL;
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
    release_shared_spec(core, spec->shared_spec);
    g_free(spec);
}

JobSpec spec_whole(const struct spec *spec)
{
    return with_captions(*spec->message, spec);
}

const char *spec_name(const struct spec *spec)
{
    return text_of(spec->captions);
}

bool spec_has(const struct spec *spec, enum spec_trait trait)
{
    return spec->shared_spec->traits & trait;
}

GBytes *spec_queue_terms(const struct spec *spec)
{
    return spec->shared_spec->queue_terms;
}

size_t spec_size(const struct spec *spec)
{
    const JobSpec whole = spec_whole(spec);
    return job_spec__get_packed_size(&whole);
}

void spec_amend(struct core *core, struct component *component, const JobSpec *changes)
{
    JobSpec amended = spec_whole(component->spec);
    pb_overlay(&amended, changes);
    struct spec *spec = spec_keep(core, &amended);
    spec_release(core, component->spec);
    component->spec = spec;
}
