#include "noded/pmix/notes.h"

#include <sys/socket.h>

#include "noded/mpi/pmix_listener.h"
#include "noded/spool/descriptor.h"

void notes_send(const PmixNote *note)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_autoptr(GBytes) packed = pb_pack(note);
    uint32_t size = g_bytes_get_size(packed);
    if (descriptor_write(PMIX_NOTES_DESCRIPTOR, &size, sizeof size))
        descriptor_write(PMIX_NOTES_DESCRIPTOR, g_bytes_get_data(packed, NULL), size);
}

static bool receive_exactly(void *buffer, size_t size)
{
    for (ssize_t got = 0; size > 0; buffer = (uint8_t *)buffer + got, size -= got)
        if ((got = recv(PMIX_NOTES_DESCRIPTOR, buffer, size, 0)) <= 0)
            return false;
    return true;
}

const PmixNote *notes_receive(arena *pool)
{
    uint32_t size = 0;
    if (!receive_exactly(&size, sizeof size))
        return NULL;
    ProtobufCBinaryData packed = {size, arena_alloc(pool, size)};
    return receive_exactly(packed.data, size) ? pb_unpack(pool, &pmix_note__descriptor, packed, NULL) : NULL;
}
