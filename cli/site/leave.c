/* How far a site has got is known to dbd and the controllers, and trust is removed last. So the command may be stopped
 * at any point and run again. */
#include "cli/site/leave.h"

#include <stdio.h>

#include "cli/command/command.h"
#include "cli/site_setup/link.h"
#include "common/base/each.h"
#include "common/policy/departure.h"
#include "proto/leave.pb-c.h"

enum {
    POLL_MICROSECONDS = 500 * 1000,
    FEDD_POLLS = 20,
};

const struct option_row leave_options[] = {
    {"now", 0, NULL, option_flag, offsetof(struct request, is_urgent),
     "wait for no job, and put out a site that answers"},
    {"undo", 0, NULL, option_flag, offsetof(struct request, undoes), "stop leaving; or take back a site that has left"},
    {0},
};

struct leaving {
    const struct request *request;
    const char *site; /* that is leaving */
    client *link;
    const peers *trusted;
    GPtrArray *clusters; /* its ClusterEntries, as this site's fedd listed them at first */
};

/* What this site's controllers say, at one moment. */
struct survey {
    GString *awaited; /* a line for each thing that is waited for */
    unsigned left;    /* how many know that the site has left */
    unsigned staying; /* and how many answer, and know of no leaving */
    unsigned silent;
};

static const LeaveOutcome *order(const struct leaving *leaving, LeaveOrder__Step step, GError **err)
{
    const LeaveOrder asked = {PROTOBUF_C_MESSAGE_INIT(&leave_order__descriptor), leaving->site, step};

    return client_call(leaving->link, leaving->request->pool, (struct call){VERB__SITE_LEAVE, .request = &asked}, err);
}

static void add_ties(GString *lines, const char *cluster, const Ties *ties)
{
    for (size_t i = 0; i < ties->n_ties; i++)
        g_string_append_printf(lines, "  %s: job %u (%s) %s\n", cluster, ties->ties[i]->job, ties->ties[i]->state,
                               ties->ties[i]->cause);
    if (ties->count > ties->n_ties)
        g_string_append_printf(lines, "  %s: and %zu more\n", cluster, ties->count - ties->n_ties);
}

/* The awaited lines are those for getting to the stage. */
static bool ask_controller(const struct leaving *leaving, const char *cluster, Departure__Stage stage,
                           struct survey *survey, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) failure = NULL;
    const Ties *ties = client_call(leaving->link, pool, (struct call){VERB__TIE_LIST, cluster}, &failure);

    if (!ties && !client_is_outage(failure)) {
        g_propagate_error(err, g_steal_pointer(&failure));
        return error_prefix(err, "cluster %s", cluster);
    }
    if (!ties) {
        survey->silent++;
        if (!leaving->request->is_urgent)
            g_string_append_printf(survey->awaited, "  %s: its controller to answer\n", cluster);
    } else if (departure_is_done(ties->departure)) {
        survey->left++;
    } else if (departure_is_under_way(ties->departure) && stage == DEPARTURE__STAGE__LEAVING) {
        add_ties(survey->awaited, cluster, ties);
    } else {
        survey->staying += !departure_is_under_way(ties->departure);
        g_string_append_printf(survey->awaited, "  %s: its controller to hear from skerry-dbd\n", cluster);
    }
    return true;
}

static bool take_survey(const struct leaving *leaving, Departure__Stage stage, struct survey *survey, GError **err)
{
    *survey = (struct survey){g_string_truncate(survey->awaited, 0)};
    EACH_ITEM (const ClusterEntry, cluster, leaving->clusters)
        if (!ask_controller(leaving, cluster->name, stage, survey, err))
            return false;
    return true;
}

/* Says what is waited for, unless that is what was shown last, and pauses. */
static void show_and_pause(const GString *awaited, GString *shown)
{
    if (!g_string_equal(awaited, shown))
        printf("Waiting for:\n%s", awaited->str);
    fflush(stdout);
    g_string_assign(shown, awaited->str);
    g_usleep(POLL_MICROSECONDS);
}

static bool await_controllers(const struct leaving *leaving, Departure__Stage stage, GError **err)
{
    g_autoptr(GString) awaited = g_string_new(NULL);
    g_autoptr(GString) shown = g_string_new(NULL);
    struct survey survey = {awaited};
    bool was_known = false;

    while (take_survey(leaving, stage, &survey, err)) {
        if (was_known && survey.staying == leaving->clusters->len)
            return error_set(err, ERR__BAD_INPUT, "site \"%s\" stays: its leaving has been undone", leaving->site);
        was_known |= survey.staying + survey.silent < leaving->clusters->len;
        if (awaited->len > 0) {
            show_and_pause(awaited, shown);
            continue;
        }
        if (survey.silent > 0)
            command_note("controllers that do not answer keep the other sites in their policy: %u", survey.silent);
        return true;
    }
    return false;
}

static void report_settlement(const struct leaving *leaving, const LeaveOutcome *outcome)
{
    if (outcome->has_jobs_ended)
        printf(
            "Settled the runs and slices of site %s. Its history is kept; unfinished jobs that were ended in it: %u\n",
            leaving->site, outcome->jobs_ended);
}

static bool settle(const struct leaving *leaving, GError **err)
{
    g_autoptr(GString) awaited = g_string_new(NULL);
    g_autoptr(GString) shown = g_string_new(NULL);
    const LeaveOrder__Step step = leaving->request->is_urgent ? LEAVE_ORDER__STEP__PUT_OUT : LEAVE_ORDER__STEP__SETTLE;
    const LeaveOutcome *outcome;

    while ((outcome = order(leaving, step, err)) && outcome->n_lagging > 0) {
        g_string_truncate(awaited, 0);
        for (size_t i = 0; i < outcome->n_lagging; i++)
            g_string_append_printf(awaited, "  %s: skerry-dbd to have all of its records\n", outcome->lagging[i]);
        show_and_pause(awaited, shown);
    }
    if (outcome)
        report_settlement(leaving, outcome);
    return outcome;
}

static bool is_listed(const Directory *directory, const char *site)
{
    for (size_t i = 0; i < directory->n_clusters; i++)
        if (g_strcmp0(directory->clusters[i]->site, site) == 0)
            return true;
    for (size_t i = 0; i < directory->n_fedds; i++)
        if (g_str_equal(directory->fedds[i]->site, site) && !directory->fedds[i]->departure)
            return true;
    return false;
}

static bool is_unlisted(const Directory *directory, const char *site)
{
    return !is_listed(directory, site);
}

/* By dbd's beacon, which every site hears at once. */
static bool is_known_to_have_left(const Directory *directory, const char *site)
{
    for (size_t i = 0; i < directory->n_clusters; i++)
        if (g_strcmp0(directory->clusters[i]->site, site) == 0 && departure_is_done(directory->clusters[i]->departure))
            return true;
    return false;
}

/* So that the next command sees the change. A fedd on another host may not have the files yet, and is not waited out.
 */
static void await_fedd(const struct leaving *leaving, const char *site, bool (*is_so)(const Directory *, const char *))
{
    for (unsigned poll = 0; poll < FEDD_POLLS; poll++) {
        client_forget_directory(leaving->link);
        const Directory *directory = client_directory(leaving->link, NULL);
        if (!directory || is_so(directory, site))
            return;
        g_usleep(POLL_MICROSECONDS);
    }
}

/* dbd's own site, and one whose clusters dbd has never heard, have nothing to settle. */
static bool drain_and_settle(const struct leaving *leaving, GError **err)
{
    const LeaveOutcome *outcome = order(leaving, LEAVE_ORDER__STEP__DRAIN, err);

    if (!outcome || !outcome->departure)
        return outcome;
    if (!leaving->request->is_urgent && departure_is_under_way(outcome->departure)) {
        printf(
            "Site %s is draining. This may be interrupted and run again: with --now to wait no longer, or with --undo "
            "to stay\n",
            leaving->site);
        if (!await_controllers(leaving, DEPARTURE__STAGE__LEAVING, err))
            return false;
    }
    if (!settle(leaving, err))
        return false;
    await_fedd(leaving, leaving->site, is_known_to_have_left);
    return await_controllers(leaving, DEPARTURE__STAGE__LEFT, err);
}

static bool leave(const struct leaving *leaving, GError **err)
{
    const struct request *request = leaving->request;
    g_autoptr(GString) awaited = g_string_new(NULL);
    struct survey survey = {awaited};

    if (!take_survey(leaving, DEPARTURE__STAGE__LEFT, &survey, err))
        return false;
    /* Once trust is being removed, dbd may be out of reach. */
    if (survey.left > 0 ? peers_with_dbd(leaving->trusted) && !await_controllers(leaving, DEPARTURE__STAGE__LEFT, err)
                        : !drain_and_settle(leaving, err))
        return false;
    EACH_ITEM (const struct peer, peer, peers_all(leaving->trusted))
        if (!trust_remove(request->pool, &request->site, peer->site, err))
            return false;
    EACH_ITEM (const struct peer, peer, peers_all(leaving->trusted))
        await_fedd(leaving, peer->site, is_unlisted);
    if (!link_remove(request->pool, &request->site, err))
        return false;
    printf("Site %s has left, and trusts no other\nTo remove their trust in it, the others run: skerry site leave %s\n"
           "And the hub's administrator: skerry hub expel DIR %s\n",
           leaving->site, leaving->site, leaving->site);
    return true;
}

static bool check_may_be_put_out(const struct leaving *leaving, const struct peer *peer, GError **err)
{
    if (peer && peer->runs_dbd)
        return error_set(err, ERR__BAD_INPUT,
                         "cannot put out site \"%s\": it has the skerry-dbd on which this site depends", leaving->site);
    EACH_ITEM (const ClusterEntry, cluster, leaving->clusters)
        if (cluster->reachable && !leaving->request->is_urgent)
            return error_set(err, ERR__BAD_INPUT,
                             "site \"%s\" is answering: its administrator can leave in order, or --now puts it out and "
                             "ends its runs",
                             leaving->site);
    return true;
}

static bool put_out(const struct leaving *leaving, GError **err)
{
    const struct request *request = leaving->request;
    const struct peer *peer = peers_named(leaving->trusted, leaving->site);
    const LeaveOutcome *outcome =
        check_may_be_put_out(leaving, peer, err) ? order(leaving, LEAVE_ORDER__STEP__PUT_OUT, err) : NULL;

    if (!outcome)
        return false;
    if (!peer && outcome->n_clusters == 0)
        return error_set(err, ERR__NOT_FOUND, "there is no site \"%s\"", leaving->site);
    report_settlement(leaving, outcome);
    if (!outcome->was_so) /* so that the site itself, if it is there, hears of it while it is still trusted */
        await_fedd(leaving, leaving->site, is_unlisted);
    if (peer && !trust_remove(request->pool, &request->site, peer->site, err))
        return false;
    await_fedd(leaving, leaving->site, is_unlisted);
    printf("Site %s has left, and is not trusted here\n", leaving->site);
    if (!outcome->was_so)
        printf("Each other site now runs: skerry site leave %s\nAnd the hub's administrator: skerry hub expel DIR %s\n",
               leaving->site, leaving->site);
    return true;
}

static bool undo(const struct leaving *leaving, bool is_own, GError **err)
{
    if (is_own ? peers_all(leaving->trusted)->len == 0 : !peers_named(leaving->trusted, leaving->site))
        return error_set(
            err, ERR__BAD_INPUT,
            "site \"%s\" must first exchange cards with the others again; then run this, with its name, at "
            "the site of skerry-dbd",
            leaving->site);
    const LeaveOutcome *outcome = order(leaving, LEAVE_ORDER__STEP__UNDO, err);

    if (!outcome)
        return false;
    await_fedd(leaving, leaving->site, is_listed);
    printf("Site %s is a member%s\n", leaving->site, outcome->was_so ? ", and was not leaving" : " again");
    return true;
}

static bool find_clusters(struct leaving *leaving, GError **err)
{
    const Directory *directory = client_directory(leaving->link, err);

    for (size_t i = 0; directory && i < directory->n_clusters; i++)
        if (g_strcmp0(directory->clusters[i]->site, leaving->site) == 0)
            g_ptr_array_add(leaving->clusters, pb_copy(leaving->request->pool, directory->clusters[i]));
    return directory;
}

bool leave_site(const struct request *request, GError **err)
{
    const char *named = request->operands[0];

    if (named && request->operands[1])
        return error_set(err, ERR__BAD_INPUT, "expected at most one SITE");
    if (request->undoes && request->is_urgent)
        return error_set(err, ERR__BAD_INPUT, "--now and --undo exclude each other");
    g_autoptr(peers) trusted = peers_load(request->site.logins, err);
    g_autoptr(client) link = trusted ? command_open_client(err) : NULL;
    g_autoptr(GPtrArray) clusters = g_ptr_array_new();
    struct leaving leaving = {request,
                              named ? arena_adopt(request->pool, g_ascii_strdown(named, -1)) : request->site.name, link,
                              trusted, clusters};
    const bool is_own = g_str_equal(leaving.site, request->site.name);

    if (!link || !find_clusters(&leaving, err))
        return false;
    if (request->undoes)
        return undo(&leaving, is_own, err);
    return is_own ? leave(&leaving, err) : put_out(&leaving, err);
}
