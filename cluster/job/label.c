#include "cluster/job/label.h"

#include <glib.h>

#define FIELD(member) offsetof(JobSpec, member)

static const size_t labels[] = {
    FIELD(name),    FIELD(comment),     FIELD(dependency), FIELD(work_dir), FIELD(submit_dir),
    FIELD(command), FIELD(submit_line), FIELD(input),      FIELD(output),   FIELD(error),
};

void labels_copy(JobSpec *to, const JobSpec *from)
{
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
        G_STRUCT_MEMBER(const char *, to, labels[i]) = G_STRUCT_MEMBER(const char *, from, labels[i]);
}

void labels_clear(JobSpec *spec)
{
    labels_copy(spec, &(JobSpec)JOB_SPEC__INIT);
}
