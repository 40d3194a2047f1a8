/* The files that skerry import reads. This file stands in for dbd, which takes whatever can be packed. */
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/import/formats.h"
#include "common/auth/roles.h"
#include "tests/fuzz/fuzz.h"

void *client_call(client *link G_GNUC_UNUSED, arena *pool, struct call call, GError **err G_GNUC_UNUSED)
{
    const struct verb_rule *rule = verb_rule(call.verb);
    g_assert(pb_unpack(pool, rule->body, pb_pack_in(pool, call.request), NULL));
    void *reply = pb_new(pool, rule->reply ? rule->reply : &envelope__descriptor);
    if (call.verb == VERB__IMPORT_END)
        ((ImportProgress *)reply)->is_done = true;
    return reply;
}

static client *unconnected_client(void)
{
    static client *link;
    if (!link) {
        g_file_set_contents("slurm.conf", "ClusterName=alpha\n", -1, NULL);
        g_setenv("SLURM_CONF", "slurm.conf", true);
        link = command_open_client(NULL);
    }
    return link;
}

static void import(struct fuzz_input input, bool (*read)(const struct import_options *, sender *, GError **))
{
    const struct import_options options = {.file = "input", .local_cluster = "alpha"};
    unlink(options.file);
    g_file_set_contents_full(options.file, input.text, (gssize)input.bytes.len, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    g_autoptr(sender) out = sender_new(unconnected_client(), options.file);
    g_autoptr(GError) err = NULL;
    bool imported = read(&options, out, &err);
    g_assert(imported == (err == NULL));
}

static void fuzz_sacct(struct fuzz_input input)
{
    import(input, import_sacct);
}

static void fuzz_swf(struct fuzz_input input)
{
    import(input, import_swf);
}

const struct fuzz_target fuzz_targets[] = {
    {"import-sacct",
     fuzz_sacct,
     {"JobID|User|Account|Submit|Start|End|State|NCPUS|ReqMem|AllocTRES|ExitCode|MaxRSS|TotalCPU|JobName\n"
      "7_2|ann|a|2020-01-01T00:00:00|2020-01-01T00:01:00|2020-01-01T01:00:00|CANCELLED by 5|4|1Gn|cpu=4|0:9|||a|b\n"
      "7_2.batch|||2020-01-01T00:01:00|2020-01-01T00:01:00|2020-01-01T01:00:00|FAILED|4|||1:0|1.5G|01:02.003|x\ny\n",
      "JobIDRaw|JobID|Cluster|User|Account|Start|Elapsed|State|NNodes|AllocCPUS|Timelimit|NodeList|\r\n"
      "9|8+1|c|bob|b|1600000000|1-00:00:00|TIMEOUT|1K|2|UNLIMITED|n[1-2]|\r\n"}},
    {"import-swf",
     fuzz_swf,
     {"; UnixStartTime: 1000000000\n; MaxProcs: 8\n; MaxNodes: 2\n1 0 5 60 4 3.5 100 4 120 -1 1 2 3 -1 1 1 -1 -1\n"
      "2 9 -1 -1 -1 -1 -1 2 60 5 5 2 3 1 -1 -1 1 10\n"}},
    {0},
};
