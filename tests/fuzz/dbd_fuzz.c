/* The files that sacctmgr loads. Whatever loads must dump as a file that loads. */
#include "dbd/admin/actions.h"
#include "dbd/admin/cascade.h"
#include "dbd/admin/check.h"
#include "dbd/admin/dump.h"
#include "dbd/catalog/create.h"
#include "tests/fuzz/fuzz.h"

/* Gives the dump of what the text loads as, or NULL. */
static const char *load_and_dump(const char *text, arena *pool, GError **err)
{
    g_autoptr(policy_catalog) catalog = catalog_new(pool);
    create_named(catalog, KIND_ACCOUNT, ROOT);
    create_named(catalog, KIND_QOS, NORMAL);
    AdminEdit edit = ADMIN_EDIT__INIT;
    edit.file_name = "fuzz.cfg";
    edit.file_text = text;
    if (!action_load(catalog, &edit, err))
        return NULL;
    cascade_changes(catalog);
    return check_policy(catalog, err) ? dump_write(catalog, catalog->records[KIND_CLUSTER]->pdata[0]) : NULL;
}

static void fuzz_dump(struct fuzz_input input)
{
    g_autoptr(GError) refusal = NULL;
    const char *dump = load_and_dump(input.text, input.pool, &refusal);
    g_autoptr(GError) err = NULL;
    if (dump)
        load_and_dump(dump, input.pool, &err);
    g_assert_no_error(err);
}

const struct fuzz_target fuzz_targets[] = {
    {"dump",
     fuzz_dump,
     {"Cluster - 'c':Fairshare=1:QOS='normal'\nParent - 'root'\nAccount - 'a':Description='x:y':GrpTRES=cpu=4,mem=1G\n"
      "Parent - a\nUser - 'u':DefaultAccount='a':MaxWallDurationPerJob=60:Partition=p:Coordinator=a:WCKeys=k\n",
      "QOS - high:Priority=5:Flags=DenyOnLimit:UsageFactor=0.5:Preempt=normal\r\n# note\nCluster - c:QOS=+high\n"
      "Account - b:Fairshare=parent:DefaultQOS=high\nUser - v:AdminLevel=Operator:QOS=-normal\n"}},
    {0},
};
