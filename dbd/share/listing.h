/* Answers sshare. */
#pragma once

#include "dbd/server/request.h"

bool shares_handle_list(struct request *request, GError **err);
