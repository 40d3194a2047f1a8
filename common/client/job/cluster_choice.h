/* Submitting a job to the right cluster. In a federation this chooses only the job's origin, which offers it to all the
 * clusters that may run it; it runs wherever there is room first. Among clusters that are not federated, it goes to the
 * one that would start it soonest, and stays there. */
#pragma once

#include "common/client/client.h"
#include "proto/job.pb-c.h"

/* Sets *origin to a name that link owns. NULL, with each cluster's reason, if none can run the job. */
const Submitted *cluster_choice_submit(client *link, Submission *submission, const char **origin, arena *pool,
                                       GError **err);

/* One cluster's answer to a job that is only tested. */
struct cluster_forecast {
    const char *cluster;
    const Forecast *forecast; /* when and where it would start; NULL if the cluster refuses it */
    const char *refusal;      /* and then, why */
    bool is_only_cluster;     /* no other was asked */
};
typedef void forecast_visitor(void *context, const struct cluster_forecast *answer);

/* Submits nothing, as with --test-only. Visits the clusters that would run the job, and then those that refuse it. If
 * all refuse, it visits none and fails with their reasons. The visitor may use the link. */
bool cluster_choice_test(client *link, Submission *submission, forecast_visitor *visit, void *context, arena *pool,
                         GError **err);
