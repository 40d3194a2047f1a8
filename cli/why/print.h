/* An explanation, for people or for programs. */
#pragma once

#include "common/base/error.h"
#include "proto/why.pb-c.h"

void why_print_text(const Explanation *answer);
bool why_print_json(const Explanation *answer, GError **err);
