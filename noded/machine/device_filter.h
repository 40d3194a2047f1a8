/* Version 2 cgroups have no list of devices: a BPF program is asked about each one that is opened. */
#pragma once

#include <sys/stat.h>

#include "common/base/error.h"

/* Attaches a program that refuses one device. The kernel takes 64 for a group, and frees them with it. */
bool device_filter_deny(const char *group_folder, const struct stat *device, GError **err);
