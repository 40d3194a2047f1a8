/* The pending reasons of limits on resources. Scripts match them, so they keep Slurm's irregular spelling. */
#include "cluster/policy/limit.h"

struct spelling {
    const char *from;
    const char *to;
};

/* By how a resource's name begins. */
static const struct spelling resource_words[] = {
    {"cpu", "Cpu"},    {"mem", "Memory"},       {"node", "Node"}, {"energy", "Energy"}, {"billing", "Billing"},
    {"gres/", "GRES"}, {"license/", "License"}, {"bb/", "BB"},    {"", "Unknown"},
};

/* Where the pattern does not hold, after "Assoc" or "QOS". */
static const struct spelling exceptions[] = {
    {"GrpCpu", "GrpCpuLimit"},
    {"GrpCpuMinutes", "GrpCPUMinutesLimit"},
    {"GrpCpuRunMinutes", "GrpCPURunMinutesLimit"},
    {"GrpMemory", "GrpMemLimit"},
    {"GrpNode", "GrpNodeLimit"},
    {"MaxCpuPerJob", "MaxCpuPerJobLimit"},
    {"MaxCpuMinutesPerJob", "MaxCpuMinutesPerJobLimit"},
    {"MaxCpuPerUser", "MaxCpuPerUserLimit"},
    {"MaxNodePerJob", "MaxNodePerJobLimit"},
    {"MaxNodePerUser", "MaxNodePerUserLimit"},
    {"MinCpu", "MinCpuNotSatisfied"},
};

static const char *word_for(const char *resource)
{
    const struct spelling *word = resource_words;
    while (!g_str_has_prefix(resource, word->from))
        word++;
    return word->to;
}

const char *limit_spell_reason(const struct limit_kind *kind, bool of_qos, const char *resource)
{
    g_autoptr(GString) reason = g_string_new(kind->reason[of_qos]);
    g_string_replace(reason, "*", word_for(resource), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(exceptions); i++)
        if (g_str_has_suffix(reason->str, exceptions[i].from))
            g_string_replace(reason, exceptions[i].from, exceptions[i].to, 1);
    if (!of_qos)
        g_string_replace(reason, "Memory", "Mem", 1);
    return g_intern_string(reason->str);
}
