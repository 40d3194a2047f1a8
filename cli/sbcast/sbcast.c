/* sbcast: copies a file to every node of a job. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/relay/input.h"
#include "cli/run/target.h"

struct sbcast {
    const char *job;
    const char *clusters;
    uint32_t timeout;
    bool force;
    bool preserve;
    bool verbose;

    FileOffer offer;
    input *contents;
    bool failed;
};

#define FIELD(member) offsetof(struct sbcast, member)

static const struct option_row sbcast_rows[] = {
    {"jobid", 'j', "JOB[+N][.STEP]", option_text, FIELD(job), "the job, if not the one that sbcast runs in"},
    {"clusters", 'M', "NAME", option_text, FIELD(clusters), "the cluster that the job is on"},
    {"force", 'f', NULL, option_flag, FIELD(force), "replace a file that is there", "SBCAST_FORCE"},
    {"preserve", 'p', NULL, option_flag, FIELD(preserve), "keep the file's times", "SBCAST_PRESERVE"},
    {"timeout", 't', "SECONDS", option_number, FIELD(timeout), "give up after this long a silence", "SBCAST_TIMEOUT"},
    {"verbose", 'v', NULL, option_flag, FIELD(verbose), "name each node as it finishes"},
    {NULL},
};

const struct option_syntax sbcast_syntax = {
    .operands = "SOURCE DESTINATION",
    .summary = "Copy a file to every node of a job. Each copy appears whole or not at all.",
    .tables = {{sbcast_rows}},
    .lacking = "compress/C,exclude,fanout/F,send-libs,size/s",
};

enum {
    DEFAULT_TIMEOUT_SECONDS = 60
};

static void receive(void *context, struct step_node *node, const Frame *frame)
{
    struct sbcast *sbcast = context;
    if (frame->greeting) {
        STREAM_SEND(node->link, .file = &sbcast->offer);
        input_add_reader(sbcast->contents, node, EVERY_RANK);
    }
    input_taken(sbcast->contents, node, frame->input_taken);
}

static void finished(void *context, struct step_node *node, const char *error_text)
{
    struct sbcast *sbcast = context;
    if (error_text)
        command_note("error: %s: %s", node->share->node, error_text);
    else if (sbcast->verbose)
        command_note("%s: wrote %s", node->share->node, sbcast->offer.path);
    sbcast->failed |= error_text != NULL;
    input_resume(sbcast->contents);
}

static bool describe_file(struct sbcast *sbcast, int source, char **operands, arena *pool, GError **err)
{
    struct stat facts;
    if (source < 0 || fstat(source, &facts) != 0)
        return error_set_errno(err, "could not open %s", operands[0]);
    if (S_ISDIR(facts.st_mode))
        return error_set(err, ERR__BAD_INPUT, "%s is a directory, and only a file can be sent", operands[0]);

    FileOffer *offer = &sbcast->offer;
    g_autofree char *name = g_path_get_basename(operands[0]);
    g_autofree char *path = g_strconcat(operands[1], g_str_has_suffix(operands[1], "/") ? name : "", NULL);
    offer->path = arena_adopt(pool, g_canonicalize_filename(path, NULL));
    offer->mode = facts.st_mode & ACCESSPERMS;
    PB_SET(offer, overwrite, sbcast->force);
    if (sbcast->preserve) {
        PB_SET(offer, accessed, facts.st_atime);
        PB_SET(offer, modified, facts.st_mtime);
    }
    return true;
}

static bool broadcast(struct sbcast *sbcast, int source, arena *pool, GError **err)
{
    g_autoptr(client) link = command_open_client(err);
    struct target job;
    if (!link || !target_find(&job, link, sbcast->job, sbcast->clusters, pool, err))
        return false;
    g_autoptr(step_nodes) nodes =
        step_nodes_new(link, (struct step_nodes_handler){receive, NULL, finished, sbcast}, err);
    if (!nodes)
        return false;
    StreamSetup *setup = step_nodes_setup(nodes, STREAM_SETUP__PURPOSE__TRANSFER, pool);
    if (!step_nodes_attach(nodes, link, job.cluster, job.ref, setup, pool, err))
        return false;

    step_nodes_limit_silence(nodes, sbcast->timeout * 1000ULL);
    sbcast->contents = input_new(nodes, source);
    while (nodes->unfinished > 0 && !input_failure(sbcast->contents))
        uv_run(&nodes->loop, UV_RUN_ONCE);
    int failure = input_failure(sbcast->contents);
    return failure == 0 || error_set(err, ERR__SYSTEM, "could not read the file: %s", g_strerror(failure));
}

int sbcast_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct sbcast sbcast = {.timeout = DEFAULT_TIMEOUT_SECONDS, .offer = FILE_OFFER__INIT};
    char **operands = option_parse(&sbcast_syntax, arguments, &sbcast, pool, err);
    if (!operands)
        return EXIT_FAILURE;
    if (g_strv_length(operands) != 2) {
        error_set(err, ERR__BAD_INPUT, "name one file, and its path on the nodes");
        return EXIT_FAILURE;
    }

    int source = open(operands[0], O_RDONLY | O_CLOEXEC);
    bool sent = describe_file(&sbcast, source, operands, pool, err) && broadcast(&sbcast, source, pool, err);
    g_clear_pointer(&sbcast.contents, input_free);
    return sent && !sbcast.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
