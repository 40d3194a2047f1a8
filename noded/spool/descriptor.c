#include "noded/spool/descriptor.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

void descriptor_close(descriptor file)
{
    int saved = errno;
    if (file >= 0)
        close(file);
    errno = saved;
}

bool descriptor_write(descriptor file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += MAX(written, 0);
    }
    return true;
}

descriptor descriptor_in_memory(const void *data, size_t size)
{
    g_auto(descriptor) file = memfd_create("skerry", MFD_CLOEXEC);
    return file >= 0 && descriptor_write(file, data, size) ? g_steal_fd(&file) : -1;
}

GBytes *descriptor_map(descriptor file, GError **err)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, false, err);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}
