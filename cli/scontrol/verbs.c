/* The words of scontrol's commands. A new command, or a new thing to show or update, is a new row. */
#include "cli/scontrol/actions.h"

#include "cli/command/command.h"
#include "cli/option/help.h"
#include "cli/option/keyword.h"
#include "common/text/suggestion.h"

struct word {
    const char *names; /* as keyword_matches takes them */
    scontrol_action *run;
    const char *usage; /* NULL keeps it out of the help */
    const char *help;
    scontrol_keys *keys;
};

static const struct word shown[] = {
    {"j*ob|jobs|jobid", scontrol_show_job, "show job [IDS|NAME]", "jobs that wait, run or have just ended"},
    {"st*ep|steps", scontrol_show_step, "show step [IDS]", "running steps"},
    {"n*ode|nodes|nodename", scontrol_show_node, "show node [HOSTS]", "nodes"},
    {"p*artition|partitions|partitionname", scontrol_show_partition, "show partition [NAME]", "partitions"},
    {"r*eservation|reservations|reservationname", scontrol_show_reservation, "show reservation [NAME]", "reservations"},
    {"c*onfig|configuration", scontrol_show_config, "show config [KEY]", "the controller's settings"},
    {"l*icenses", scontrol_show_licenses, "show licenses [NAME]", "licences, and how many are in use"},
    {"b*urstbuffer", scontrol_show_buffers, "show burst", "burst buffers, and how much space is free"},
    {"f*ederation", scontrol_show_federation, "show federation", "its members, and which answer"},
    {"hostn*ames", scontrol_show_hostnames, "show hostnames [HOSTS]", "a host list, or the job's, one name on a line"},
    {"hostl*ist", scontrol_show_hostlist, "show hostlist NAMES|/FILE", "names folded into a host list"},
    {"hostlists*orted", scontrol_show_sorted_hostlist, "show hostlistsorted NAMES|/FILE", "likewise, sorted first"},
};

/* Of the keys that a command has, the one that comes first here says what it updates. */
static const struct word updated[] = {
    {"Job*Id|jobna*me", scontrol_update_job, "update JobId=IDS KEY=VALUE...", "change jobs", scontrol_job_keys},
    {"Res*ervationName", scontrol_update_reservation, "update ReservationName=NAME KEY=VALUE...",
     "change a reservation", scontrol_reservation_keys},
    {"Node*Name", scontrol_update_node, "update NodeName=HOSTS KEY=VALUE...", "take nodes out of service, or back",
     scontrol_node_keys},
    {"Part*itionName", scontrol_update_partition, "update PartitionName=NAME KEY=VALUE...", "change a partition",
     scontrol_partition_keys},
};

static const struct word created[] = {
    {"Res*ervationName", scontrol_create_reservation, "create reservation KEY=VALUE...", "set nodes aside",
     scontrol_reservation_keys},
    {"Part*itionName", scontrol_create_partition, "create PartitionName=NAME KEY=VALUE...", "add a partition",
     scontrol_partition_keys},
};

static const struct word deleted[] = {
    {"Res*ervationName", scontrol_delete_reservation, "delete ReservationName=NAME", "give its nodes back"},
    {"Part*itionName", scontrol_delete_partition, "delete PartitionName=NAME", "remove one that has no jobs"},
};

static const struct word written[] = {
    {"b*atch_script", scontrol_write_script, "write batch_script ID [FILE|-]", "save a job's script"},
};

#define RUN_NAMED(rows, session, words, err) run_named(rows, G_N_ELEMENTS(rows), session, words, err)

static bool run_named(const struct word *rows, size_t count, struct session *session, char **words, GError **err)
{
    if (!*words)
        return error_set(err, ERR__BAD_INPUT, "too few arguments: see scontrol --help");

    const struct word *found = keyword_find(*words, rows, count, sizeof *rows);

    if (found)
        return found->run(session, words + 1, err);
    error_set(err, ERR__BAD_INPUT, "invalid keyword: \"%s\": see scontrol --help", *words);
    return suggest(err, *words, keyword_list(rows, count, sizeof *rows, "", session->pool));
}

/* "show job=12" means "show job 12". */
static bool show(struct session *session, char **words, GError **err)
{
    const struct keyword_pair pair = keyword_split(*words ? *words : "", session->pool);
    const struct word *found = KEYWORD_FIND(pair.key, shown);

    if (!found || !pair.value)
        return RUN_NAMED(shown, session, words, err);
    words[0] = arena_strdup(session->pool, pair.value);
    return found->run(session, words, err);
}

static bool run_by_key(const struct word *entities, size_t count, struct session *session, char **words, GError **err)
{
    const struct word *named =
        words[0] && !strchr(words[0], '=') ? keyword_find(*words, entities, count, sizeof *named) : NULL;

    /* "update job 12" means "update job=12", and "create reservation Users=ann" needs no name. */
    if (named && words[1] && !strchr(words[1], '='))
        words[1] = arena_printf(session->pool, "%s=%s", words[0], words[1]);
    if (named && words[1])
        return named->run(session, words + 1, err);
    for (size_t i = 0; i < count; i++) {
        for (char **word = words; *word; word++) {
            if (keyword_matches(keyword_split(*word, session->pool).key, entities[i].names))
                return entities[i].run(session, words, err);
        }
    }
    error_set(err, ERR__BAD_INPUT, "No valid entity in update command: see scontrol --help");
    return suggest(err, keyword_split(*words ? *words : "", session->pool).key,
                   keyword_list(entities, count, sizeof *entities, "", session->pool));
}

static bool update(struct session *session, char **words, GError **err)
{
    return run_by_key(updated, G_N_ELEMENTS(updated), session, words, err);
}

static bool create(struct session *session, char **words, GError **err)
{
    return run_by_key(created, G_N_ELEMENTS(created), session, words, err);
}

static bool destroy(struct session *session, char **words, GError **err)
{
    return run_by_key(deleted, G_N_ELEMENTS(deleted), session, words, err);
}

static bool write_out(struct session *session, char **words, GError **err)
{
    return RUN_NAMED(written, session, words, err);
}

static bool choose_cluster(struct session *session, char **words, GError **err)
{
    session->cluster_name = g_intern_string(*words);
    return session_check_words(words, 1, err) && session_connect(session, &(struct source){0}, err);
}

static bool print_help(struct session *session G_GNUC_UNUSED, char **words, GError **err)
{
    help_print_forms(&scontrol_syntax);
    return session_check_words(words, 0, err);
}

static bool print_version(struct session *session G_GNUC_UNUSED, char **words, GError **err)
{
    help_print_version();
    return session_check_words(words, 0, err);
}

static const struct word verbs[] = {
    {"sho*w", show},
    {"u*pdate", update},
    {"cr*eate", create},
    {"del*ete", destroy},
    {"wr*ite", write_out},
    {"ho*ld", scontrol_hold, "hold IDS", "keep jobs from starting"},
    {"uh*old", scontrol_user_hold, "uhold IDS", "likewise, but their owner may release them"},
    {"rel*ease", scontrol_release, "release IDS", "let held jobs start"},
    {"req*ueue", scontrol_requeue, "requeue IDS", "stop jobs and put them back in the queue"},
    {"requeueh*old", scontrol_requeue_hold, "requeuehold IDS", "likewise, and hold them"},
    {"su*spend", scontrol_suspend, "suspend IDS", "freeze running jobs"},
    {"res*ume", scontrol_resume, "resume IDS", "thaw them"},
    {"abandon", scontrol_abandon, "abandon CLUSTER", "give up the runs on a lost cluster, and start new ones"},
    {"rec*onfigure", scontrol_reconfigure, "reconfigure", "have the daemons read slurm.conf again"},
    {"shutd*own", scontrol_shutdown, "shutdown [controller]", "stop the controller and the nodes' daemons"},
    {"pi*ng", scontrol_ping, "ping", "say whether the controllers answer"},
    {"ta*keover", scontrol_takeover, "takeover [0]", "put the backup controller in charge, or with 0 the primary"},
    {"cl*uster", choose_cluster, "cluster [NAME]", "send later commands there"},
    {"he*lp", print_help},
    {"vers*ion", print_version},
};

/* Words that set one of the session's flags for the commands after them. */
static const struct {
    const char *names;
    size_t offset;
    bool value;
} switches[] = {
    {"al*l", offsetof(struct session, all_partitions), true},
    {"hi*de", offsetof(struct session, all_partitions), false},
    {"det*ails", offsetof(struct session, details), true},
    {"o*neliner", offsetof(struct session, one_liners), true},
    {"quie*t", offsetof(struct session, quiet), true},
    {"verb*ose", offsetof(struct session, quiet), false},
    {"quit|e*xit", offsetof(struct session, has_quit), true},
};

bool scontrol_run(struct session *session, char **words, GError **err)
{
    __auto_type setting = KEYWORD_FIND(*words, switches);

    if (!setting)
        return RUN_NAMED(verbs, session, words, err);
    G_STRUCT_MEMBER(bool, session, setting->offset) = setting->value;
    return session_check_words(words + 1, 0, err);
}

static void describe(struct vocabulary *words, const struct word *rows, size_t count)
{
    for (const struct word *row = rows; row < rows + count; row++) {
        if (row->usage)
            vocabulary_add_form(words,
                                (struct form){row->usage, row->help, row->keys ? row->keys("=", words->pool) : NULL});
    }
}

void scontrol_describe(struct vocabulary *words)
{
    describe(words, shown, G_N_ELEMENTS(shown));
    describe(words, updated, G_N_ELEMENTS(updated));
    describe(words, created, G_N_ELEMENTS(created));
    describe(words, deleted, G_N_ELEMENTS(deleted));
    describe(words, written, G_N_ELEMENTS(written));
    describe(words, verbs, G_N_ELEMENTS(verbs));
}
