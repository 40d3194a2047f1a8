/* What scontrol's commands share: the options, and the connection, which is opened when one first needs it. */
#pragma once

#include "common/client/listing/listing.h"
#include "common/client/table/field.h"

struct session {
    const char *cluster_name; /* from -M or "cluster"; NULL: the local one, or a job's origin */
    bool local;
    bool federation;
    bool siblings;
    bool all_partitions;
    bool details;
    bool one_liners;
    bool json;
    bool quiet;

    client *link;
    arena *pool; /* lasts for one command */
    bool has_quit;
};

/* One command. It is given the words, ended by NULL, that follow those that chose it. */
typedef bool scontrol_action(struct session *session, char **words, GError **err);

/* Sets *to to the session's cluster. */
bool session_connect(struct session *session, struct source *to, GError **err);

/* Likewise, to the cluster that knows this job. */
bool session_connect_for_job(struct session *session, uint32_t job_id, struct source *to, GError **err);

/* A call to the session's cluster. The reply is in the session's pool; NULL on failure. */
void *session_call(struct session *session, Verb verb, const void *request, GError **err);

/* Prints rows as records with all of these fields, or as the array json_key. The getters' context is a struct
 * job_cell_context. */
bool session_print(const struct session *session, const char *json_key, const struct field *fields,
                   const GPtrArray *rows, GError **err);

/* Prints a line for people, unless the session is quiet. Returns true. */
bool session_print_line(const struct session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fails if there are more than this many words. */
bool session_check_words(char **words, unsigned most, GError **err);
