/* Answers sshare. */
#pragma once

#include "dbd/serve/request.h"

bool shares_handle_list(struct request *request, GError **err);
