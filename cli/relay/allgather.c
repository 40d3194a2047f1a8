#include "cli/relay/allgather.h"

#include "common/base/each.h"

struct round {
    GByteArray *data;
    size_t givers;
    bool given[]; /* in the order of the nodes */
};

struct gathering {
    callers *nodes;
    GHashTable *open; /* by name */
};

static void round_free(void *memory)
{
    struct round *round = memory;
    g_byte_array_unref(round->data);
    g_free(round);
}

gathering *gathering_new(callers *nodes)
{
    gathering *rounds = g_new(gathering, 1);
    *rounds = (gathering){nodes, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, round_free)};
    return rounds;
}

void gathering_free(gathering *rounds)
{
    g_hash_table_unref(rounds->open);
    g_free(rounds);
}

void gathering_add(gathering *rounds, const struct caller_node *node, const Gather *share)
{
    struct round *round = g_hash_table_lookup(rounds->open, share->round);
    if (!round) {
        round = g_malloc0(sizeof *round + rounds->nodes->count * sizeof(bool));
        round->data = g_byte_array_new();
        g_hash_table_insert(rounds->open, g_strdup(share->round), round);
    }
    g_byte_array_append(round->data, share->data.data, share->data.len);
    round->given[node - rounds->nodes->nodes] = true;
    if (++round->givers < rounds->nodes->count)
        return;

    Gather whole = *share;
    whole.data = (ProtobufCBinaryData){round->data->len, round->data->data};
    CALLERS_SEND(rounds->nodes, .gather = &whole);
    g_hash_table_remove(rounds->open, share->round);
}

const struct caller_node *gathering_find_deserter(const gathering *rounds)
{
    if (rounds->nodes->unfinished == rounds->nodes->count)
        return NULL;
    EACH_VALUE (const struct round, round, rounds->open)
        EACH_CALLER (node, rounds->nodes)
            if (node->finished && !round->given[node - rounds->nodes->nodes])
                return node;
    return NULL;
}
