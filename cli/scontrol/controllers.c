/* A cluster's primary and backup controllers: which of them answer, and which is in charge. */
#include "cli/scontrol/actions.h"

#include <stdio.h>

#include "cli/command/command.h"
#include "cli/print/printer.h"
#include "common/client/table/json.h"
#include "common/conf/conf.h"
#include "common/text/number.h"
#include "common/text/printable.h"

enum {
    TAKEOVER_SECONDS = 120, /* a large store takes a while to load */
    TAKEOVER_POLL_MS = 50,
};

/* The hosts of controllers that are down are those that they last gave. */
static const ClusterBeacon *last_beacon(struct source from)
{
    const Directory *directory = client_directory(from.link, NULL);

    for (size_t i = 0; directory && i < directory->n_clusters; i++)
        if (g_str_equal(directory->clusters[i]->name, from.cluster))
            return directory->clusters[i]->beacon;
    return NULL;
}

/* Or adds it to pings, unless that is NULL. */
static void print_controller(json_t *pings, size_t place, const char *host, bool up)
{
    g_autofree char *name = printable_copy(host);
    const char *mode = place == CONTROLLER_PRIMARY ? "primary" : "backup";

    if (pings)
        json_array_append_new(pings,
                              json_pack("{ss ss ss}", "hostname", name, "pinged", up ? "UP" : "DOWN", "mode", mode));
    else
        printf("Slurmctld(%s) at %s is %s\n", mode, name, up ? "UP" : "DOWN");
}

/* It asks once: a monitor wants to hear of an outage, not to wait it out. */
bool scontrol_ping(struct session *session, char **words, GError **err)
{
    struct source to = {0};

    if (!session_check_words(words, 0, err) || !session_connect(session, &to, err))
        return false;

    g_autoptr(client) link = command_open_client(err);

    if (!link)
        return false;
    client_set_timeout(link, 0);
    to.link = link;

    const ClusterBeacon *answer = client_call(link, to.pool, (struct call){VERB__PING, to.cluster}, err);
    const ClusterBeacon *beacon = answer ? answer : last_beacon(to);
    json_t *pings = session->json ? json_array() : NULL;

    if (!beacon || beacon->n_controllers == 0)
        print_controller(pings, CONTROLLER_PRIMARY, to.cluster, answer);
    for (size_t place = 0; beacon && place < beacon->n_controllers; place++)
        print_controller(pings, place, beacon->controllers[place]->host, answer && beacon->controllers[place]->up);
    if (pings)
        json_print_document("pings", pings);
    return answer != NULL;
}

static bool is_in_charge(struct session *session, uint32_t place)
{
    const ClusterBeacon *beacon = session_call(session, VERB__PING, NULL, NULL);

    return beacon && (beacon->n_controllers <= place || g_strcmp0(beacon->host, beacon->controllers[place]->host) == 0);
}

bool scontrol_takeover(struct session *session, char **words, GError **err)
{
    const int64_t deadline = g_get_monotonic_time() + TAKEOVER_SECONDS * G_TIME_SPAN_SECOND;
    Takeover request = TAKEOVER__INIT;

    request.controller = CONTROLLER_BACKUP;
    if (!session_check_words(words, 1, err) ||
        (*words && !number_parse_u32(*words, CONTROLLER_PRIMARY, CONTROLLER_BACKUP, &request.controller, err)) ||
        !session_call(session, VERB__TAKEOVER, &request, err))
        return false;
    while (!is_in_charge(session, request.controller)) {
        if (g_get_monotonic_time() > deadline)
            return error_set(err, ERR__TIMED_OUT, "controller %u has not taken over: see its log", request.controller);
        g_usleep(TAKEOVER_POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
    return true;
}
