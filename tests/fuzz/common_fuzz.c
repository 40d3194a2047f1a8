/* The parsers that every program shares. Where there is a formatter too, what it writes must read back the same. */
#include <string.h>

#include "common/auth/roles.h"
#include "common/conf/conf.h"
#include "common/job/cpu_bind.h"
#include "common/job/distribution.h"
#include "common/job/pattern.h"
#include "common/job/ref.h"
#include "common/policy/weights.h"
#include "common/text/duration.h"
#include "common/text/hostlist.h"
#include "common/text/indexset.h"
#include "common/text/signals.h"
#include "common/text/size.h"
#include "common/text/timestamp.h"
#include "common/wire/wire.h"
#include "tests/fuzz/fuzz.h"

enum {
    NOW = 1800000000
};

static void fuzz_conf(struct fuzz_input input)
{
    g_autoptr(GError) err = NULL;
    g_autoptr(slurm_conf) conf = conf_parse(input.text, &err);
    g_assert((conf == NULL) == (err != NULL));
    if (conf)
        setting_list(conf_settings, conf, input.pool);
}

static void fuzz_nonstop_conf(struct fuzz_input input)
{
    g_autoptr(slurm_conf) conf = conf_parse("ClusterName=a\nPartitionName=p\n", NULL);
    if (nonstop_conf_load(conf, input.text, NULL))
        setting_list(nonstop_settings, &conf->nonstop, input.pool);
}

static void fuzz_hostlist(struct fuzz_input input)
{
    g_autoptr(GPtrArray) names = hostlist_expand(input.text, NULL);
    if (!names)
        return;
    g_autofree char *folded = hostlist_fold(names);
    g_autoptr(GPtrArray) again = hostlist_expand(folded, NULL);
    g_assert(again && again->len == names->len);
    for (size_t i = 0; i < names->len; i++)
        g_assert_cmpstr(again->pdata[i], ==, names->pdata[i]);
    hostlist_sort(names);
}

static void fuzz_times(struct fuzz_input input)
{
    uint32_t minutes = 0;
    uint32_t again = 0;
    duration_parse_seconds(input.text, &again, NULL);
    if (duration_parse_minutes(input.text, &minutes, NULL)) {
        g_autofree char *written = duration_format_minutes(minutes, DURATION_FULL);
        g_assert(duration_parse_minutes(written, &again, NULL) && again == minutes);
    }
    int64_t when = 0;
    for (enum timestamp_direction direction = TIMESTAMP_FUTURE; direction <= TIMESTAMP_PAST; direction++)
        if (timestamp_parse(input.text, NOW, direction, &when, NULL))
            g_free(timestamp_format_standard(when));
}

static void fuzz_tres(struct fuzz_input input)
{
    struct tres_list resources = {0};
    struct weights weights = {0};
    if (tres_parse(input.pool, fuzz_take_line(&input), &resources, NULL))
        for (enum tres_order order = TRES_QUEUE_ORDER; order <= TRES_BARE_NUMBERS; order++)
            g_free(tres_format(resources, order));
    if (weights_parse(input.pool, input.text, &weights, NULL))
        g_assert(weights_bill(weights, resources, false) >= 0);
}

static void fuzz_indexes(struct fuzz_input input)
{
    g_autoptr(bitmap) set = indexset_parse(input.text, INDEXSET_LIMIT, NULL);
    if (!set)
        return;
    g_autofree char *folded = indexset_fold(set);
    g_autoptr(bitmap) again = indexset_parse(folded, INDEXSET_LIMIT, NULL);
    g_assert(again && bitmap_is_subset(set, again) && bitmap_is_subset(again, set));
}

static void fuzz_values(struct fuzz_input input)
{
    size_parse_megabytes(input.text, &(uint64_t){0}, NULL);
    size_parse_count(input.text, &(uint64_t){0}, NULL);
    signal_parse(input.text, &(uint32_t){0}, NULL);
    distribution_parse(input.text, &(struct distribution){0}, NULL);
    job_ref_parse_list(input.text, PB_NEW(input.pool, job_filter), input.pool, NULL);
    struct cpu_bind bind = {0};
    if (cpu_bind_parse(input.text, &bind, NULL))
        cpu_bind_clear(&bind);
    JobView job = JOB_VIEW__INIT;
    job.spec = PB_NEW(input.pool, job_spec);
    job.spec->name = job.user = "ann";
    g_free(pattern_expand(input.text, &(struct pattern_subject){&job, 0, "n1"}));
}

static void unpack_request(arena *pool, ProtobufCBinaryData content)
{
    const Envelope *envelope = pb_unpack_lenient(pool, &envelope__descriptor, content, NULL);
    const struct verb_rule *rule = envelope ? verb_rule(envelope->verb) : NULL;
    if (rule && rule->body)
        verb_unpack_body(envelope, pool, &(const void *){NULL}, NULL);
}

/* No made-up frame will unseal, so the whole input is also read as if one had. */
static void fuzz_wire(struct fuzz_input input)
{
    struct wire_header header;
    struct wire_cipher cipher = {0};
    for (ProtobufCBinaryData rest = input.bytes; rest.len >= WIRE_HEADER_BYTES &&
                                                 wire_parse_header(rest.data, &header, NULL) &&
                                                 header.size <= rest.len - WIRE_HEADER_BYTES;) {
        ProtobufCBinaryData content = {header.size, rest.data + WIRE_HEADER_BYTES};
        rest = (ProtobufCBinaryData){rest.len - WIRE_HEADER_BYTES - content.len, content.data + content.len};
        if (header.kind == WIRE_WELCOME)
            wire_take_welcome(&cipher, &(struct wire_secret){0}, content, NULL);
        else if (header.kind == WIRE_REFUSAL)
            pb_unpack(input.pool, &failure__descriptor, content, NULL);
        else
            g_assert(!wire_unseal(&cipher, input.pool, &content, NULL));
    }
    unpack_request(input.pool, input.bytes);
}

const struct fuzz_target fuzz_targets[] = {
    {"conf",
     fuzz_conf,
     {"ClusterName=a\nNodeName=DEFAULT Sockets=2 CoresPerSocket=2 RealMemory=1000\n"
      "NodeName=n[1-4] Gres=gpu:a100:2 Feature=x,y NodeAddr=h[1-4] # four\nNodeSet=s Feature=x\n"
      "PartitionName=p Nodes=s MaxTime=1-0 Default=YES \\\n OverSubscribe=FORCE:2 "
      "TRESBillingWeights=\"CPU=1,Mem=1G\"\n",
      "ClusterName=a\r\nSchedulerParameters=bf_window=60\nPriorityFlags=MAX_TRES\nLicenses=m:2\nDefMemPerCPU=1G\n"
      "NodeName=n1\nDownNodes=n1 State=DRAIN Reason=\"fan\"\nInclude %c.conf\n",
      "ClusterName=a\nTopologyPlugin=topology/tree\nNodeName=n[1-4]\nSwitchName=s1 Nodes=n[1-2]\n"
      "SwitchName=s2 Nodes=n[3-4] LinkSpeed=1\nSwitchName=top Switches=s[1-2]\n"},
     .names_files = true},
    {"nonstop-conf",
     fuzz_nonstop_conf,
     {"HotSpareCount=p:6,q:0\nTimeLimitDrop=3 Port=1\nUserDrainDeny=a,5\n"},
     .names_files = true},
    {"hostlist", fuzz_hostlist, {"r[1-2]n[01-04,07],login", "a9 a10,a010,b[8-11]x", "n[1-999999999999]"}},
    {"times", fuzz_times, {"1-02:03:04", "now+2hours", "2027-01-15T08:00:30", "12/24/27 4:30PM"}},
    {"tres", fuzz_tres, {"cpu=4,mem=2G,gres/gpu:a100=1,node=-1\nCPU=1.0,Mem=0.25G,GRES/gpu=2", "license/m=1k"}},
    {"indexes", fuzz_indexes, {"1-7:3,9", "0,2,4,100-200"}},
    {"values", fuzz_values, {"1.5GB", "12_[3-5],13+1 14.batch", "verbose,mask_cpu:0x3*2,f", "plane=2:block,Pack%4a%x"}},
    {"wire", fuzz_wire, {"\x08\x78\x12\x07\x0a\x05\x0a\x01x\x68\x02", "\x08\x7c\x12\x06\x0a\x04\x0a\x02\x08\x01"}},
    {0},
};
