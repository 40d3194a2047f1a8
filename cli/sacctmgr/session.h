/* What sacctmgr's commands share. */
#pragma once

#include "cli/option/keyword.h"
#include "common/client/client.h"
#include "proto/admin.pb-c.h"

struct sacctmgr {
    bool with_associations;
    bool immediate;
    bool json;
    bool no_header;
    bool parsable;
    bool parsable2;
    bool quiet;
    bool read_only;

    client *link;
    arena *pool; /* for the command that is running */
    bool has_quit;
};

/* Takes the words after the command's own. One that returns false without an error has said why on standard output. */
typedef bool sacctmgr_command(struct sacctmgr *session, char **words, GError **err);

sacctmgr_command sacctmgr_add, sacctmgr_modify, sacctmgr_delete, sacctmgr_credit, sacctmgr_transfer, sacctmgr_load,
    sacctmgr_roll;
sacctmgr_command sacctmgr_show, sacctmgr_dump;

/* A word as dbd takes it, in the session's pool. Quotes around a value are dropped. */
Term *sacctmgr_term(const struct sacctmgr *session, const char *word);

/* Whether a word is exactly that keyword, in any letter case. */
bool sacctmgr_is(const char *word, const char *keyword);

/* Whether the entity is an allocation or a credit. */
bool sacctmgr_is_about_hours(const char *entity);

/* Turns an allocation's Start= or End=, which is in the user's time zone, into seconds. Other terms stay as they are.
 */
bool sacctmgr_read_date(const struct sacctmgr *session, Term *term, GError **err);
