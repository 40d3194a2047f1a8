/* File descriptors that close themselves: g_auto(descriptor) file = open(...). */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef int descriptor;

/* Does nothing to -1, and keeps errno. */
void descriptor_close(descriptor file);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(descriptor, descriptor_close, -1)

/* Writes everything, or returns false with errno set. */
bool descriptor_write(descriptor file, const void *data, size_t size);

/* A file that exists only in memory and holds the data, or -1 with errno set. */
descriptor descriptor_in_memory(const void *data, size_t size);

/* The whole of a regular file, whatever the descriptor's position, or NULL. The caller frees it. */
GBytes *descriptor_map(descriptor file, GError **err);
