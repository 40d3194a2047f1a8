/* plugstack.conf, which lists SPANK plugins. Skerry loads none, so it only reports them. */
#pragma once

#include "common/conf/findings.h"

/* The file need not exist. A required plugin, there or in a file that it includes, is unsafe to lose. */
bool plugstack_check(const char *path, findings *found, GError **err);
