/* One round of questions to this site's controllers, through the router, as sdiag would ask them. */
#pragma once

#include "federation/route/router.h"
#include "proto/cluster.pb-c.h"
#include "proto/diagnosis.pb-c.h"

struct finding {
    const ClusterEntry *cluster;
    bool is_up;
    const Diagnosis *diagnosis; /* NULL if the cluster is at another site, or did not answer */
};

struct findings {
    const Directory *directory; /* NULL if fedd has yet to reach the bus */
    struct finding *clusters;   /* those that have a controller */
    size_t count;
};

typedef struct survey survey;

/* done is called once, within a few seconds, from the loop and never before this returns. The survey and its findings
 * are freed after that. */
survey *survey_start(uv_loop_t *loop, router *routes, void (*done)(void *context, const struct findings *found),
                     void *context);

/* Instead of letting it finish. */
void survey_abandon(survey *round);
