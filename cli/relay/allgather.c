#include "cli/relay/allgather.h"

#include "common/base/each.h"

struct round {
    GByteArray *data;
    size_t shares_received;
    bool given[]; /* in the order of the nodes */
};

struct allgather {
    step_nodes *nodes;
    GHashTable *open; /* by name */
};

static void round_free(void *memory)
{
    struct round *round = memory;
    g_byte_array_unref(round->data);
    g_free(round);
}

allgather *allgather_new(step_nodes *nodes)
{
    allgather *rounds = g_new(allgather, 1);
    *rounds = (allgather){nodes, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, round_free)};
    return rounds;
}

void allgather_free(allgather *rounds)
{
    g_hash_table_unref(rounds->open);
    g_free(rounds);
}

void allgather_add(allgather *rounds, const struct step_node *node, const Gather *share)
{
    struct round *round = g_hash_table_lookup(rounds->open, share->round);
    if (!round) {
        round = g_malloc0(sizeof *round + rounds->nodes->count * sizeof(bool));
        round->data = g_byte_array_new();
        g_hash_table_insert(rounds->open, g_strdup(share->round), round);
    }
    g_byte_array_append(round->data, share->data.data, share->data.len);
    round->given[node - rounds->nodes->nodes] = true;
    if (++round->shares_received < rounds->nodes->count)
        return;

    Gather whole = *share;
    whole.data = (ProtobufCBinaryData){round->data->len, round->data->data};
    STEP_NODES_SEND(rounds->nodes, .gather = &whole);
    g_hash_table_remove(rounds->open, share->round);
}

const struct step_node *allgather_find_missing(const allgather *rounds)
{
    if (rounds->nodes->unfinished == rounds->nodes->count)
        return NULL;
    EACH_VALUE (const struct round, round, rounds->open)
        EACH_STEP_NODE (node, rounds->nodes)
            if (node->finished && !round->given[node - rounds->nodes->nodes])
                return node;
    return NULL;
}
