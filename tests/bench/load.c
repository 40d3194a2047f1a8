/* skerry-load: submits jobs as sbatch does, one request each, but without a process and a credential for every one. */
#include <inttypes.h>
#include <pwd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/submit/payload.h"
#include "cli/submit/script.h"
#include "common/client/job/cluster_choice.h"
#include "common/text/number.h"

struct load_options {
    uint32_t connections;
    uint32_t rate;
};

static const struct option_row load_rows[] = {
    {"connections", 'c', "COUNT", option_number, offsetof(struct load_options, connections),
     "work on this many lines at once; default: 1"},
    {"rate", 'r', "COUNT", option_number, offsetof(struct load_options, rate),
     "submit at most this many jobs a second from each line"},
    {NULL},
};

static const struct option_syntax load_syntax = {
    .operands = "PLAN",
    .summary = "Submit the jobs of a plan, and print the id of each and the microseconds that it took.",
    .tables = {{load_rows}},
    .epilogue =
        "Each line of the plan is COUNT USER OPTION..., and gets one connection. The USER \"-\" is the caller;\n"
        "only root may name another. The options are sbatch's, with --wrap. In them, {} is the job's number\n"
        "within its line.",
};

struct job_request {
    struct job_options job;
    const char *wrap;
};

static const struct option_row wrap_rows[] = {
    {"wrap", 0, "COMMAND", option_text, offsetof(struct job_request, wrap)},
    {NULL},
};

static const struct option_syntax job_syntax = {
    .tables = {{job_resource_options}, {job_general_options}, {job_process_options}, {job_batch_options}, {wrap_rows}},
    .lacking = JOB_OPTIONS_LACKING,
};

static char **number_words(char **words, uint32_t number, arena *pool)
{
    char **numbered = ARENA_NEW(pool, char *, g_strv_length(words) + 1);
    for (size_t i = 0; words[i]; i++) {
        GString *word = g_string_new(words[i]);
        g_string_replace(word, "{}", arena_printf(pool, "%u", number), 0);
        numbered[i] = arena_adopt(pool, g_string_free(word, false));
    }
    return numbered;
}

static Submission *describe(char **words, arena *pool, GError **err)
{
    struct job_request request = {.job.spec = JOB_SPEC__INIT, .wrap = "true"};
    if (!option_parse(&job_syntax, words, &request, pool, err))
        return NULL;
    JobSpec *spec = job_options_finish(&request.job, words, pool, err);
    Payload *payload = spec ? payload_new(&request.job, pool, err) : NULL;
    if (!payload)
        return NULL;
    const struct script script = script_wrap(request.wrap, pool);
    spec->name = spec->name ? spec->name : script.name;
    PB_SET(payload, script, ((ProtobufCBinaryData){strlen(script.text), (uint8_t *)script.text}));
    Submission *submission = PB_NEW(pool, submission);
    PB_ADD(pool, submission, components, spec);
    PB_SET(submission, payload, pb_pack_in(pool, payload));
    return submission;
}

static bool submit(client *link, char **words, uint32_t number, GString *report, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    Submission *submission = describe(number_words(words, number, pool), pool, err);
    const int64_t began = g_get_monotonic_time();
    const char *origin;
    const Submitted *job = submission ? cluster_choice_submit(link, submission, &origin, pool, err) : NULL;
    if (job)
        g_string_append_printf(report, "%u %" PRId64 "\n", job->id, g_get_monotonic_time() - began);
    return job != NULL;
}

/* munge goes by the effective ids, and the real ones let root return. */
static bool become(const char *user, GError **err)
{
    const struct passwd *account = g_str_equal(user, "-") ? getpwuid(getuid()) : getpwnam(user);
    if (!account)
        return error_set(err, ERR__NOT_FOUND, "there is no user \"%s\"", user);
    return (seteuid(getuid()) == 0 && setegid(account->pw_gid) == 0 && seteuid(account->pw_uid) == 0) ||
           error_set_errno(err, "cannot become \"%s\"", user);
}

static void await_turn(int64_t began, uint32_t number, uint32_t rate)
{
    const int64_t early = rate ? began + number * G_TIME_SPAN_SECOND / rate - g_get_monotonic_time() : 0;
    if (early > 0)
        g_usleep(early);
}

static bool follow_line(const char *line, uint32_t rate, GString *report, GError **err)
{
    g_auto(GStrv) words = NULL;
    uint32_t count;
    if (!g_shell_parse_argv(line, NULL, &words, NULL) || !words[1])
        return error_set(err, ERR__BAD_INPUT, "expected COUNT USER OPTION...");
    if (!number_parse_u32(words[0], 1, UINT32_MAX, &count, err) || !become(words[1], err))
        return false;
    g_autoptr(client) link = command_open_client(err);
    const int64_t began = g_get_monotonic_time();
    for (uint32_t number = 0; link && number < count; number++) {
        await_turn(began, number, rate);
        if (!submit(link, words + 2, number, report, err))
            return false;
    }
    return link != NULL;
}

/* What the workers share. They are processes, because each acts as its own user. */
struct progress {
    atomic_size_t next_line;
    atomic_flag printing;
};

static void print_report(struct progress *progress, const GString *report)
{
    while (atomic_flag_test_and_set(&progress->printing))
        g_usleep(G_TIME_SPAN_MILLISECOND);
    fputs(report->str, stdout);
    fflush(stdout);
    atomic_flag_clear(&progress->printing);
}

static bool work(char **lines, uint32_t rate, struct progress *progress, GError **err)
{
    const size_t count = g_strv_length(lines);
    for (size_t i; (i = progress->next_line++) < count;) {
        g_autoptr(GString) report = g_string_new(NULL);
        const bool followed = !*lines[i] || follow_line(lines[i], rate, report, err);
        print_report(progress, report);
        if (!followed) {
            progress->next_line = count;
            return error_prefix(err, "line %zu", i + 1);
        }
    }
    return true;
}

static bool await_workers(GError **err)
{
    bool succeeded = true;
    for (int status; wait(&status) > 0;)
        succeeded &= status == 0;
    return succeeded || error_set(err, ERR__BAD_INPUT, "the plan was not finished");
}

static bool load(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct load_options options = {.connections = 1};
    g_autofree char *plan = NULL;
    char **operands = option_parse(&load_syntax, arguments, &options, pool, err);
    if (!operands)
        return false;
    if (g_strv_length(operands) != 1 || options.connections == 0)
        return error_set(err, ERR__BAD_INPUT, "it takes one plan, and at least one connection");
    if (!g_file_get_contents(operands[0], &plan, NULL, NULL))
        return error_set_errno(err, "cannot read %s", operands[0]);

    g_auto(GStrv) lines = g_strsplit(plan, "\n", -1);
    struct progress *progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (uint32_t i = 0; i < options.connections; i++) {
        const pid_t worker = fork();
        if (worker == 0)
            return work(lines, options.rate, progress, err);
        if (worker < 0)
            return error_set_errno(err, "could not start a worker");
    }
    return await_workers(err);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) err = NULL;
    g_set_prgname("skerry-load");
    if (load(argv + 1, &err))
        return EXIT_SUCCESS;
    command_report(err);
    return EXIT_FAILURE;
}
