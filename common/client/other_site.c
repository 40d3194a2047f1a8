/* Adapts a request that goes to a cluster at another site: the submitter's paths and environment stay behind, and a
 * step's nodes are told to connect through fedd's relay. It is done here so that no caller can forget it. */
#include "common/client/private.h"

#include "common/job/travel.h"
#include "proto/relay.pb-c.h"
#include "proto/stream.pb-c.h"

struct target {
    client *link;
    arena *pool;
    const char *cluster;
};

static bool use_relay(const struct target *target, Endpoint *endpoint, GError **err)
{
    RelayRequest request = RELAY_REQUEST__INIT;

    request.port = endpoint->port;
    RelayGrant *grant =
        client_call(target->link, target->pool, (struct call){VERB__RELAY_OPEN, target->cluster, &request}, err);
    if (!grant)
        return false;
    endpoint->hosts = &grant->host;
    endpoint->n_hosts = 1;
    endpoint->port = grant->port;
    PB_SET(endpoint, ticket, grant->ticket);
    return true;
}

static bool adapt_stream(const struct target *target, ProtobufCBinaryData *packed, GError **err)
{
    StreamSetup *setup = pb_unpack(target->pool, &stream_setup__descriptor, *packed, err);

    if (!setup || !use_relay(target, setup->endpoint, err))
        return false;
    for (size_t i = 0; i < setup->n_components; i++)
        if (!setup->components[i]->work_dir_given)
            setup->components[i]->work_dir = NULL;
    *packed = pb_pack_in(target->pool, setup);
    return true;
}

static bool adapt_submission(const struct target *target, void *request, GError **err)
{
    Submission *submission = request;

    for (size_t i = 0; i < submission->n_components; i++)
        travel_spec(submission->components[i]);
    return !submission->has_payload || travel_payload(target->pool, &submission->payload, err);
}

static bool adapt_step(const struct target *target, void *request, GError **err)
{
    StepRequest *step = request;

    return (!step->has_payload || travel_payload(target->pool, &step->payload, err)) &&
           (!step->has_stream || adapt_stream(target, &step->stream, err));
}

static bool adapt_call(const struct target *target, void *request, GError **err)
{
    return adapt_stream(target, &((StepCall *)request)->stream, err);
}

static const struct adapter {
    Verb verb;
    bool (*adapt)(const struct target *target, void *request, GError **err);
} adapters[] = {
    {VERB__JOB_SUBMIT, adapt_submission},
    {VERB__JOB_TEST, adapt_submission},
    {VERB__STEP_CREATE, adapt_step},
    {VERB__STEP_CALL, adapt_call},
};

static const struct adapter *find_adapter(Verb verb)
{
    for (size_t i = 0; i < G_N_ELEMENTS(adapters); i++)
        if (adapters[i].verb == verb)
            return &adapters[i];
    return NULL;
}

bool other_site_adapt(client *link, arena *pool, struct call *call, GError **err)
{
    const struct adapter *adapter = find_adapter(call->verb);
    if (!adapter || !call->cluster || g_str_equal(call->cluster, client_local_cluster(link)))
        return true;

    if (!client_directory(link, err))
        return false;
    if (client_is_at_this_site(link, call->cluster))
        return true;

    void *request = pb_copy(pool, call->request);
    call->request = request;
    return adapter->adapt(&(struct target){link, pool, call->cluster}, request, err);
}
