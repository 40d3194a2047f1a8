/* The kinds of limit that associations and QOS have, as rows of a table, and how a job is measured against each. */
#pragma once

#include "cluster/policy/meter.h"
#include "cluster/policy/usage.h"
#include "common/policy/tres.h"

/* Whose jobs a limit adds up. */
enum limit_scope {
    SCOPE_GROUP,   /* a QOS's; or an association's, with all beneath it */
    SCOPE_USER,    /* one user's in a QOS; or an association's own */
    SCOPE_ACCOUNT, /* one account's in a QOS */
    SCOPE_JOB,
};

/* What it keeps a job from. */
enum limit_stage {
    STAGE_SUBMIT,
    STAGE_ACCRUE,
    STAGE_KEEP_NODES, /* keeping nodes from the jobs behind it while it waits */
    STAGE_START,
};

enum limit_trait {
    LIMIT_BY_RESOURCE = 1 << 0, /* a list of Tres; otherwise one number */
    LIMIT_IS_MINIMUM = 1 << 1,
    LIMIT_SCALES = 1 << 2,      /* on an association, it is multiplied by the LimitFactor of the job's QOS */
    LIMIT_ON_PAST_USE = 1 << 3, /* running jobs end when it is reached */
    LIMIT_EASES = 1 << 4,       /* the passing of time alone may let a job through */
    LIMIT_ON_JOB_TIME = 1 << 5, /* a job without a time limit gets one that fits it */
};

/* One component of a job, as limits see it. */
struct demand {
    const struct core *core;
    const Placement *placement;
    const char *partition;
    bool placed; /* whether the placement's nodes are really chosen */
    bool alone;  /* judge it as if no other job were running */
    uint32_t priority;
    double jobs;        /* how many are being submitted */
    double minutes;     /* its time limit */
    double time_factor; /* what a minute of it is reckoned at before it starts */
};

struct reading {
    double used;
    double asked;
};

struct check;

struct limit_kind {
    const char *name;
    const char *reason[2]; /* for an association and for a QOS, with * for a resource's word; NULL if it lacks it */
    enum limit_scope scope;
    enum limit_stage stage;
    unsigned traits;
    struct reading (*measure)(const struct check *check, const struct demand *demand);
    size_t presence; /* the offset in Limits of has_FIELD or n_FIELD */
    size_t value;
};

/* In the order in which they are tried. The last has no name. */
extern const struct limit_kind limit_kinds[];

/* One limit, on one resource, that is in force for some jobs. */
struct check {
    const struct limit_kind *kind;
    const char *resource; /* interned; COUNTER_WALL if the limit is one number */
    double limit;
    const char *reason;
    struct meter *meter;       /* of the jobs in its scope */
    struct consumer *consumer; /* for a limit on past use */
};

/* The limits of one kind that are set, as resources; COUNTER_WALL stands in if the limit is one number. In pool. */
struct tres_list limit_values(const struct limit_kind *kind, const Limits *limits, arena *pool);

/* The pending reason, as Slurm spells it. Interned. */
const char *limit_spell_reason(const struct limit_kind *kind, bool of_qos, const char *resource);

bool check_is_breached(const struct check *check, const struct demand *demand);

/* "QOSMaxCpuPerJobLimit: MaxTRESPerJob of QOS "short" is cpu=4, and the job would make it 5". Returns false. */
bool check_refuse(const struct check *check, const struct demand *demand, GError **err);
