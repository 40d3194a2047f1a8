/* What an action of skerry site, hub or node is given. */
#pragma once

#include "cli/site_setup/hub.h"
#include "cli/site_setup/trust.h"

struct request {
    arena *pool;
    char **operands;
    const struct conf *conf; /* for a site's actions, as is the next */
    struct bus_site site;
    const char *clusters;
    bool runs_dbd;
    bool drops_dbd;
    const char *hub_address;
    struct received file; /* the last operand; its text, if that could be read before root gave up its rights */
    struct grants grants;
    bool trusts_inviter;
    bool only_old_key;
    bool begins;
    bool finishes;
    bool is_urgent;
    bool undoes;
    const char *hub_port;
    const char *hub_listen;
    const char *site_name;
    bool makes_database;
    const char *munge_key; /* for a node, as is the next */
    const char *slurm_user;
};

void request_set_conf(struct request *request, const struct conf *conf);

/* The file that is the last operand, checked, in pool. */
struct card *request_card(const struct request *request, GError **err);
struct invitation *request_invitation(const struct request *request, GError **err);
