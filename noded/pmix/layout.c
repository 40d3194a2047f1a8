#include "noded/pmix/layout.h"

#include <glib.h>
#include <pmix.h>
#include <unistd.h>

static void append_ranks(GString *text, const NodeShare *part)
{
    for (size_t i = 0; i < part->n_ranks; i++)
        g_string_append_printf(text, "%s%u", i > 0 ? "," : "", part->ranks[i]);
}

static void add_maps(void *facts, const PmixWorld *world)
{
    g_autoptr(GString) nodes = g_string_new(NULL);
    g_autoptr(GString) ranks = g_string_new(NULL);
    for (size_t i = 0; i < world->n_parts; i++) {
        g_string_append_printf(nodes, "%s%s", i > 0 ? "," : "", world->parts[i]->node);
        append_ranks(g_string_append(ranks, i > 0 ? ";" : ""), world->parts[i]);
    }
    g_autofree char *node_map = NULL;
    g_autofree char *rank_map = NULL;
    PMIx_generate_regex(nodes->str, &node_map);
    PMIx_generate_ppn(ranks->str, &rank_map);
    PMIx_Info_list_add(facts, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    PMIx_Info_list_add(facts, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
}

static void add_totals(void *facts, const PmixWorld *world)
{
    static const char *const sizes[] = {PMIX_UNIV_SIZE, PMIX_JOB_SIZE, PMIX_MAX_PROCS};
    uint32_t total = 0;
    for (size_t i = 0; i < world->n_parts; i++)
        total += world->parts[i]->n_ranks;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        PMIx_Info_list_add(facts, sizes[i], &total, PMIX_UINT32);
    PMIx_Info_list_add(facts, PMIX_JOBID, world->name, PMIX_STRING);
    PMIx_Info_list_add(facts, PMIX_APPNUM, &(uint32_t){0}, PMIX_UINT32);
}

static void add_own_part(void *facts, const PmixWorld *world)
{
    const NodeShare *part = world->parts[world->own_part];
    g_autoptr(GString) peers = g_string_new(NULL);
    append_ranks(peers, part);
    PMIx_Info_list_add(facts, PMIX_LOCAL_PEERS, peers->str, PMIX_STRING);
    PMIx_Info_list_add(facts, PMIX_LOCAL_SIZE, &(uint32_t){part->n_ranks}, PMIX_UINT32);
    PMIx_Info_list_add(facts, PMIX_TMPDIR, world->folder, PMIX_STRING);
    PMIx_Info_list_add(facts, PMIX_NSDIR, world->folder, PMIX_STRING);
    PMIx_Info_list_add(facts, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
}

static pmix_status_t register_world(const PmixWorld *world, const pmix_proc_t *any)
{
    pmix_data_array_t array;
    void *facts = PMIx_Info_list_start();
    add_totals(facts, world);
    add_maps(facts, world);
    add_own_part(facts, world);
    pmix_status_t status = PMIx_Info_list_convert(facts, &array);
    PMIx_Info_list_release(facts);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIx_server_register_nspace(any->nspace, (int)world->parts[world->own_part]->n_ranks, array.array,
                                       array.size, NULL, NULL);
}

pmix_status_t layout_register(const PmixWorld *world)
{
    const NodeShare *part = world->parts[world->own_part];
    pmix_proc_t process = {0};
    g_strlcpy(process.nspace, world->name, sizeof process.nspace);
    pmix_status_t status = register_world(world, &process);
    for (size_t i = 0; (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) && i < part->n_ranks; i++) {
        process.rank = part->ranks[i];
        status = PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL);
    }
    return status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
}
