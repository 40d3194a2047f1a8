/* The buffers that outlive jobs. */
#include "cluster/feature/burst_buffer/state.h"

char *persistent_key(const char *user, const char *name)
{
    return g_strconcat(user, "/", name, NULL);
}

PersistentBuffer *persistent_find(const struct core *core, const char *user, const char *name)
{
    g_autofree char *key = persistent_key(user, name);
    return g_hash_table_lookup(core->buffers->persistent, key);
}

bool buffers_restore_persistent(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                                GError **err)
{
    if (!pb_unpack(core->batch->pool, &persistent_buffer__descriptor, value, err))
        return false;
    PersistentBuffer *buffer = persistent_buffer__unpack(NULL, value.len, value.data);
    g_hash_table_insert(core->buffers->persistent, persistent_key(buffer->user, buffer->name), buffer);
    return true;
}

/* Its folder is made for each job that names it. That is never the folder of an earlier namesake, which a node that
 * was cut off may still be deleting. */
void persistent_create(struct core *core, const struct job *job, const struct named_buffer *named)
{
    arena *pool = core->batch->pool;
    PersistentBuffer buffer = PERSISTENT_BUFFER__INIT;
    buffer.serial = core->record.next_serial++;
    core->record_changed = true;
    buffer.user = job_login(job);
    buffer.uid = job->status.uid;
    buffer.name = named->name;
    buffer.size = buffers_round_up(core, named->size);
    buffer.created_at = core->now;
    buffer.folder = arena_printf(pool, "%s/%s/persistent.%s.%" G_GINT64_MODIFIER "x", core->conf->buffers.directory,
                                 core->name, named->name, buffer.serial);
    ProtobufCBinaryData key = batch_number_key(core->batch, buffer.serial), packed = pb_pack_in(pool, &buffer);
    batch_put_bytes(core->batch, RECORD_PERSISTENT_BUFFER, key, packed);
    buffers_restore_persistent(core, key, packed, NULL);
}

void persistent_forget(struct core *core, const PersistentBuffer *buffer)
{
    g_autofree char *key = persistent_key(buffer->user, buffer->name);
    batch_delete(core->batch, RECORD_PERSISTENT_BUFFER, batch_number_key(core->batch, buffer->serial));
    g_hash_table_remove(core->buffers->persistent, key);
}
