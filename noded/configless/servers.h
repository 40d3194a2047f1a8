/* The fedds that --conf-server names.
 *
 * Only the user that a credential is made for can read the keys in it, so an answer that is sealed with them comes from
 * that user and from nobody else who may hold the port. That must be SlurmUser, which a node that has no slurm.conf
 * cannot ask anyone: it is root or "slurm", unless the administrator says otherwise. */
#pragma once

#include "common/base/error.h"
#include "proto/conf.pb-c.h"

struct client;

struct server_options {
    char *list;       /* HOST[:PORT],... */
    char *auth_info;  /* as in slurm.conf; or NULL */
    char *slurm_user; /* or NULL */
};

struct servers *servers_new(const struct server_options *options, GError **err);
void servers_free(struct servers *servers);

/* Is given a connection to a fedd that has proved itself, and the nodes' login as that sent it. */
typedef bool server_visitor(void *context, struct client *link, const ConfFiles *login, GError **err);

/* Tries each, from the last that did well, until visit succeeds. It blocks, and one thread at a time may call it. */
bool servers_try(struct servers *servers, server_visitor *visit, void *context, GError **err);
