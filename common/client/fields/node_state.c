/* Naming node states, and matching them. */
#include "common/client/fields/node_state.h"

#include "common/text/abbreviation.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

struct condition {
    const char *name;
    const char *code;
    unsigned needs;  /* all of these */
    unsigned any_of; /* and, unless it is 0, one of these */
    unsigned none_of;
};

/* A state goes by the first name that fits. Filters take them all. */
static const struct condition conditions[] = {
    {"draining", "drng", NODE_STATE_DRAIN, .any_of = NODE_STATE_BUSY},
    {"drained", "drain", NODE_STATE_DRAIN, .none_of = NODE_STATE_BUSY},
    {"maint", "maint", NODE_STATE_MAINTENANCE, .none_of = NODE_STATE_BUSY | NODE_STATE_DOWN},
    {"reserved", "resv", NODE_STATE_RESERVED | NODE_STATE_IDLE, .none_of = NODE_STATE_BUSY},
    {"down", "down", NODE_STATE_DOWN},
    {"allocated", "alloc", NODE_STATE_ALLOCATED},
    {"completing", "comp", NODE_STATE_COMPLETING},
    {"mixed", "mix", NODE_STATE_MIXED},
    {"idle", "idle", NODE_STATE_IDLE},
    {"no_respond", "not_responding", NODE_STATE_NOT_RESPONDING},
};

/* In a filter, these words take in more than the states that they name. */
static const struct condition wider_conditions[] = {
    {"drain", "drain", NODE_STATE_DRAIN},
    {"allocated", "alloc", .any_of = NODE_STATE_ALLOCATED | NODE_STATE_MIXED},
    {"maint", "maint", NODE_STATE_MAINTENANCE},
    {"reserved", "resv", NODE_STATE_RESERVED},
    {"all", "all"},
};

static const char states_of_slurm_alone[] =
    "cloud,fail,failing,future,futr,npc,perfctrs,planned,power_down,powering_down,powered_down,powering_up,"
    "reboot,reboot_issued,reboot_requested,unk,unknown";

/* By the position of the state's bit. */
static const char *const full_names[] = {"DOWN",       "IDLE",           "ALLOCATED",   "MIXED",   "DRAIN",
                                         "COMPLETING", "NOT_RESPONDING", "MAINTENANCE", "RESERVED"};

static unsigned base_state(const NodeView *node)
{
    if (node->down)
        return NODE_STATE_DOWN;
    if (node->cpus_used == 0)
        return NODE_STATE_IDLE;
    return node->cpus_used < node->cpus ? NODE_STATE_MIXED : NODE_STATE_ALLOCATED;
}

unsigned node_state_of(const NodeView *node)
{
    return base_state(node) | (node->drain ? NODE_STATE_DRAIN : 0) | (node->completing ? NODE_STATE_COMPLETING : 0) |
           (node->responding ? 0 : NODE_STATE_NOT_RESPONDING) | (node->maintenance ? NODE_STATE_MAINTENANCE : 0) |
           (node->reserved ? NODE_STATE_RESERVED : 0);
}

static bool meets(unsigned state, const struct condition *condition)
{
    return (state & condition->needs) == condition->needs && (!condition->any_of || (state & condition->any_of)) &&
           !(state & condition->none_of);
}

static const struct condition *condition_of(unsigned state)
{
    const struct condition *condition = conditions;

    while (!meets(state, condition))
        condition++;
    return condition;
}

static const char *suffix_of(unsigned state)
{
    if (state & NODE_STATE_NOT_RESPONDING)
        return "*";
    if (state & NODE_STATE_MAINTENANCE && state & (NODE_STATE_BUSY | NODE_STATE_UNAVAILABLE))
        return "$";
    return state == (NODE_STATE_ALLOCATED | NODE_STATE_COMPLETING) ? "+" : "";
}

const char *node_state_name(unsigned state, arena *pool)
{
    return arena_printf(pool, "%s%s", condition_of(state)->name, suffix_of(state));
}

const char *node_state_code(unsigned state, arena *pool)
{
    return arena_printf(pool, "%s%s", condition_of(state)->code, suffix_of(state));
}

const char *node_state_in_full(unsigned state, arena *pool)
{
    GString *text = g_string_new(NULL);

    for (size_t bit = 0; bit < G_N_ELEMENTS(full_names); bit++) {
        if (state & (1U << bit))
            g_string_append_printf(text, "%s%s", text->len ? "+" : "", full_names[bit]);
    }
    return arena_adopt(pool, g_string_free(text, false));
}

static const struct condition *find_among(const char *word, const struct condition *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (g_ascii_strcasecmp(word, rows[i].name) == 0 || g_ascii_strcasecmp(word, rows[i].code) == 0)
            return &rows[i];
    }
    return NULL;
}

static const struct condition *find_condition(const char *word)
{
    const struct condition *wider = find_among(word, wider_conditions, G_N_ELEMENTS(wider_conditions));

    return wider ? wider : find_among(word, conditions, G_N_ELEMENTS(conditions));
}

const char *node_state_names(arena *pool)
{
    return arena_printf(pool, "%s,%s", KEYWORD_LIST(wider_conditions, "", pool), KEYWORD_LIST(conditions, "", pool));
}

bool node_state_check_filter(const char *filter, GError **err)
{
    g_auto(GStrv) words = g_strsplit_set(filter, ",&", 0);

    for (char **word = words; *word; word++) {
        if (**word && !find_condition(*word) && !list_contains_any_case(states_of_slurm_alone, *word)) {
            g_autoptr(arena) pool = arena_new();

            error_set(err, ERR__BAD_INPUT, "Bad state string: \"%s\"", *word);
            return suggest(err, *word, node_state_names(pool));
        }
    }
    return true;
}

bool node_state_passes(unsigned state, const char *filter)
{
    g_auto(GStrv) words = g_strsplit_set(filter, ",&", 0);
    const bool needs_all = strchr(filter, '&') != NULL;

    for (char **word = words; *word; word++) {
        const struct condition *condition = find_condition(*word);

        if (**word && (condition && meets(state, condition)) != needs_all)
            return !needs_all;
    }
    return needs_all;
}
