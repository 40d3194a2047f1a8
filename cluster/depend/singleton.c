#include "cluster/depend/singleton.h"

#include <string.h>

#include "cluster/depend/watch.h"
#include "cluster/federation/fed.h"
#include "cluster/job/table.h"
#include "cluster/policy/members.h"
#include "common/conf/conf.h"
#include "common/text/list.h"

enum {
    MEMBER_BITS = 6, /* a ticket ends in its cluster's number, so that no two are equal */
    TICKS_PER_MS = 16,
};

/* A place in line: an unfinished job's, or that of a job on another cluster. */
struct place {
    const char *user; /* interned */
    char *name;
    uint64_t ticket;
    struct job *job;
    const char *asker; /* the other cluster, if it is a question */
    uint64_t answered; /* if it is this cluster's question: a bit for each member that has */
};

struct singletons {
    GSequence *line;      /* by user, name and ticket; NULL until the first singleton job needs it */
    GHashTable *asked;    /* this cluster's questions, by ticket */
    GHashTable *received; /* the others', likewise */
    bool line_moved;
};

static struct place *place_new(const char *user, const char *name, uint64_t ticket)
{
    return g_memdup2(&(struct place){g_intern_string(user), g_strdup(name), ticket}, sizeof(struct place));
}

static void place_free(void *place)
{
    g_free(((struct place *)place)->name);
    g_free(place);
}

struct singletons *singletons_new(void)
{
    struct singletons *singletons = g_new0(struct singletons, 1);
    singletons->asked = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, place_free);
    singletons->received = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, place_free);
    return singletons;
}

void singletons_free(struct singletons *singletons)
{
    g_clear_pointer(&singletons->line, g_sequence_free);
    g_hash_table_unref(singletons->asked);
    g_hash_table_unref(singletons->received);
    g_free(singletons);
}

static void advance_clock(struct core *core, uint64_t past)
{
    PB_SET(&core->record, ticket_clock, MAX(core->record.ticket_clock, past) + 1);
    core->record_changed = true;
}

void singleton_take_ticket(struct core *core, struct job *job)
{
    advance_clock(core, (uint64_t)core->now_ms * TICKS_PER_MS);
    job->status.ticket = core->record.ticket_clock << MEMBER_BITS | core->member_number;
}

static int compare_names(const struct place *one, const struct place *other)
{
    return one->user != other->user ? strcmp(one->user, other->user) : strcmp(one->name, other->name);
}

static int compare_places(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct place *one = left, *other = right;
    int order = compare_names(one, other);
    return order ? order : (one->ticket > other->ticket) - (one->ticket < other->ticket);
}

static GSequence *line_of(struct core *core)
{
    if (!core->singletons->line) {
        core->singletons->line = g_sequence_new(place_free);
        for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at))
            singleton_track(core, g_tree_node_value(at));
    }
    return core->singletons->line;
}

/* Where the line for that user and name begins; or NULL if it is empty. */
static GSequenceIter *find_head(struct core *core, const struct place *like)
{
    GSequenceIter *head =
        g_sequence_search(line_of(core), &(struct place){like->user, like->name}, compare_places, NULL);
    return !g_sequence_iter_is_end(head) && compare_names(g_sequence_get(head), like) == 0 ? head : NULL;
}

static uint64_t head_ticket(struct core *core, const struct place *like)
{
    GSequenceIter *head = find_head(core, like);
    return head ? ((const struct place *)g_sequence_get(head))->ticket : UINT64_MAX;
}

/* The tasks of an array share a ticket. */
static void mark_head(struct core *core, const struct place *like)
{
    GSequenceIter *head = find_head(core, like);
    for (GSequenceIter *at = head; at && !g_sequence_iter_is_end(at); at = g_sequence_iter_next(at)) {
        if (compare_places(g_sequence_get(at), g_sequence_get(head), NULL) != 0)
            break;
        watches_mark_job(core, ((const struct place *)g_sequence_get(at))->job);
    }
}

void singleton_forget(struct core *core, struct job *job)
{
    if (!job->namesake)
        return;
    struct place left = *(struct place *)g_sequence_get(job->namesake);
    g_autofree char *name = left.name = g_strdup(left.name);
    g_clear_pointer(&job->namesake, g_sequence_remove);
    if (head_ticket(core, &left) > left.ticket) {
        mark_head(core, &left);
        core->singletons->line_moved = true;
    }
}

void singleton_track(struct core *core, struct job *job)
{
    if (!core->singletons->line)
        return;
    bool stands = !job_is_finished(job) && !job->guest;
    const struct place *old = job->namesake ? g_sequence_get(job->namesake) : NULL;
    if (stands && old && old->ticket == job->status.ticket && g_str_equal(old->name, job_name(job)) &&
        g_str_equal(old->user, job->status.user))
        return;
    singleton_forget(core, job);
    if (!stands)
        return;
    struct place *place = place_new(job->status.user, job_name(job), job->status.ticket);
    place->job = job;
    job->namesake = g_sequence_insert_sorted(core->singletons->line, place, compare_places, NULL);
}

enum asking {
    ASK_NONE,
    ASK_THOSE_DUE,
    ASK_ALL,
};

/* Whether all the other members have answered. Asks some of those that have not. */
static bool poll_members(struct core *core, const struct place *question, enum asking whom)
{
    size_t count;
    Member *const *members = members_all(core, &count);
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        const char *name = g_intern_string(members[i]->cluster);
        if (name == core->name || question->answered >> members[i]->number & 1)
            continue;
        all = false;
        Turn turn = {PROTOBUF_C_MESSAGE_INIT(&turn__descriptor), question->ticket, question->user, question->name};
        if (whom == ASK_ALL || (whom == ASK_THOSE_DUE && fed_peer(core, name)->due))
            FED_POST(core, name, turns_asked, &turn);
    }
    return all;
}

bool singleton_has_turn(struct core *core, const struct job *job)
{
    struct place own = {job->status.user, (char *)job_name(job), job->status.ticket};
    if (head_ticket(core, &own) < own.ticket)
        return false;
    if (list_contains_any_case(core->conf->dependency_parameters, "disable_remote_singleton"))
        return true;
    struct place *question = g_hash_table_lookup(core->singletons->asked, &own.ticket);
    bool is_new = !question;
    if (is_new) {
        question = place_new(own.user, own.name, own.ticket);
        g_hash_table_insert(core->singletons->asked, &question->ticket, question);
    }
    return poll_members(core, question, is_new ? ASK_ALL : ASK_NONE);
}

void singleton_take_question(struct core *core, const char *sender, const Turn *turn)
{
    if (!members_find(core, sender))
        return;
    if (turn->ticket >> MEMBER_BITS >= core->record.ticket_clock)
        advance_clock(core, turn->ticket >> MEMBER_BITS);
    struct place *question = place_new(turn->user, turn->name, turn->ticket);
    question->asker = sender;
    g_hash_table_replace(core->singletons->received, &question->ticket, question);
    core->singletons->line_moved = true;
}

static gboolean answer_if_clear(void *ticket G_GNUC_UNUSED, void *item, void *context)
{
    struct core *core = context;
    const struct place *question = item;
    if (head_ticket(core, question) < question->ticket)
        return false;
    FED_POST_NUMBER(core, question->asker, turns_given, question->ticket);
    return true;
}

void singletons_answer(struct core *core)
{
    if (core->singletons->line_moved)
        g_hash_table_foreach_remove(core->singletons->received, answer_if_clear, core);
    core->singletons->line_moved = false;
}

void singleton_take_answer(struct core *core, const char *sender, uint64_t ticket)
{
    struct place *question = g_hash_table_lookup(core->singletons->asked, &ticket);
    const Member *member = members_find(core, sender);
    if (!question || !member)
        return;
    question->answered |= UINT64_C(1) << member->number;
    mark_head(core, question);
}

static gboolean repeat_or_drop(void *ticket G_GNUC_UNUSED, void *item, void *core)
{
    const struct place *question = item;
    if (head_ticket(core, question) != question->ticket)
        return true;
    poll_members(core, question, ASK_THOSE_DUE);
    return false;
}

void singletons_repeat(struct core *core)
{
    g_hash_table_foreach_remove(core->singletons->asked, repeat_or_drop, core);
}
