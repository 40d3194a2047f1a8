/* The table of entities, and the reading of terms. */
#include "dbd/admin/command.h"

#include <stdio.h>
#include <string.h>

#include "common/conf/dbd.h"
#include "common/text/abbreviation.h"
#include "common/text/hostlist.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

enum {
    MAX_TERMS = 10000,
    MAX_WANTED = HOSTLIST_MAX_NAMES, /* values in all of a command's conditions */
};

static const struct entity entities[] = {
    {"acc*ounts|acct", KIND_ACCOUNT, ATTR_ACCOUNT, OF(ACCOUNT) | OF(ASSOCIATION), "Account,Description,Organization",
     "Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins,MaxJobs,"
     "MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"},
    {"al*locations", KIND_ALLOCATION, ATTR_ALLOCATION, OF(ALLOCATION),
     "Allocation,Account,Pool,Hours,Credits,Used,Reserved,Balance,Start,End,Clusters,QOS,Exhausted"},
    {"as*sociations", KIND_ASSOCIATION, ATTR_ID, OF(ASSOCIATION),
     "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,MaxTRES,"
     "MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins"},
    {"cl*usters", KIND_CLUSTER, ATTR_CLUSTER, OF(CLUSTER) | OF(ASSOCIATION),
     "Cluster,ControlHost,ControlPort,RPC,Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,"
     "DefaultQOS"},
    {"coo*rdinators", KIND_COORDINATOR, ATTR_USER, OF(COORDINATOR), "Account,User"},
    {"cr*edits", KIND_CREDIT, ATTR_ALLOCATION, OF(CREDIT), "Created,Allocation,Account,Kind,Hours,With,Actor,Reason"},
    {"e*vents", KIND_EVENT, ATTR_NODE, OF(EVENT), "Cluster,NodeName,TimeStart,TimeEnd,State,Reason,User"},
    {"f*ederations", KIND_FEDERATION, ATTR_FEDERATION, OF(FEDERATION) | OF(CLUSTER),
     "Federation,Cluster,ID%2,Features,FedState"},
    {"p*roblems", KIND_PROBLEM, ATTR_ACCOUNT, OF(PROBLEM), "Cluster,Account,User,Problem"},
    {"q*os", KIND_QOS, ATTR_NAME, OF(QOS),
     "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags%40,UsageThreshold,UsageFactor,GrpTRES,"
     "GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,"
     "MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA,MaxSubmitPA,MinTRES"},
    {"tra*nsactions|txn", KIND_TRANSACTION, ATTR_ID, OF(TRANSACTION), "Time,Action,Actor,Where,Info",
     "User,Account,Cluster"},
    {"tre*s", KIND_TRES, ATTR_NAME, OF(TRES), "Type,Name%15,ID"},
    {"u*sers", KIND_USER, ATTR_USER, OF(USER) | OF(ASSOCIATION) | OF(WCKEY), "User,DefaultAccount,AdminLevel",
     "Cluster,Account,Partition,Share,Priority,MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"},
    {"w*ckeys", KIND_WCKEY, ATTR_WCKEY, OF(WCKEY), "WCKey,Cluster,User"},
};

static const struct {
    const char *names;
    unsigned flags;
    const char *help;
} switches[] = {
    {"Tree*", FLAG_TREE, "Indent each account and user beneath its parent."},
    {"WithA*ssociations", FLAG_WITH_ASSOCIATIONS, "A row for each association of an account, user or cluster."},
    {"WithC*oordinators", FLAG_WITH_COORDINATORS, "Add the coordinators."},
    {"WithD*eleted", FLAG_WITH_DELETED, "Also list what has been deleted."},
    {"WithF*ederation", FLAG_WITH_FEDERATION, "Add each cluster's place in its federation."},
    {"WithS*ubAccounts", FLAG_WITH_SUBACCOUNTS, "Also list all that is beneath the accounts."},
    {"WithR*awQOSLevel", FLAG_WITH_RAW_QOS, "Show lists of QOS as they were set, and not as they work out."},
    {"WOLi*mits", FLAG_WITHOUT_LIMITS, "Leave out the columns of limits."},
    {"WOPI*nfo", FLAG_WITHOUT_PARENT | FLAG_WITHOUT_PARENT_LIMITS,
     "Show neither the parent nor what is inherited from it."},
    {"WOPL*imits", FLAG_WITHOUT_PARENT_LIMITS, "Show no inherited limits."},
    {"OnlyD*efaults", FLAG_ONLY_DEFAULTS, "Only users' default associations."},
    {"All_C*lusters", FLAG_ALL_CLUSTERS, "The events of every cluster."},
    {"All_T*ime", FLAG_ALL_TIME, "The events of all time."},
};

void command_print_tables(arena *pool)
{
    for (const struct entity *entity = entities; entity < entities + G_N_ELEMENTS(entities); entity++)
        printf("entities\t%s\t%s\n", keyword_name(entity->names, pool), attribute_names(entity->kinds, pool));
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        printf("listing switches\t%s\t%s\n", keyword_name(switches[i].names, pool), switches[i].help);
}

static admin_command *command_new(const struct request *request, const char *entity_name, size_t terms, GError **err)
{
    arena *pool = request->pool;
    const struct entity *entity = KEYWORD_FIND(entity_name ? entity_name : "", entities);

    if (!entity) {
        error_set(err, ERR__BAD_INPUT,
                  "unknown entity \"%s\": it must be account, allocation, association, cluster, coordinator, "
                  "credit, event, federation, problem, qos, transaction, tres, user or wckey",
                  entity_name);
        suggest(err, entity_name ? entity_name : "", KEYWORD_LIST(entities, "", pool));
        return NULL;
    }
    if (terms > MAX_TERMS) {
        error_set(err, ERR__TOO_LARGE, "a command may have %d words, not %zu", MAX_TERMS, terms);
        return NULL;
    }
    admin_command *command = ARENA_NEW(pool, admin_command, 1);
    command->pool = pool;
    command->request = request;
    command->entity = entity;
    return command;
}

void command_free(admin_command *command)
{
    for (enum attribute attribute = 0; attribute < ATTRIBUTES; attribute++)
        g_clear_pointer(&command->where[attribute].set, g_hash_table_unref);
}

const struct attribute_row *command_attribute(const struct entity *entity, const char *word)
{
    if (entity->name != ATTR_ID && keyword_matches(word, "Names"))
        return &attributes[entity->name];
    return attribute_find(word, entity->kinds);
}

static struct clause with_persons(const admin_command *command, struct clause clause)
{
    const struct request *request = command->request;

    if (attribute_names_people(clause.attribute, command->entity->kind))
        clause.text = value_persons(&request->names,
                                    list_contains_any_case(request->conf->parameters, "PreserveCaseUser"), clause.text);
    return clause;
}

static bool read_term(const admin_command *command, const Term *term, struct clause *clause, GError **err)
{
    if (term->form == TERM__FORM__BARE) {
        *clause = with_persons(command, (struct clause){command->entity->name, TERM__FORM__EQUAL, term->name});
        return true;
    }
    const struct attribute_row *row = command_attribute(command->entity, term->name);
    if (!row) {
        error_set(err, ERR__BAD_INPUT, "unknown option \"%s\"", term->name);
        return suggest(
            err, term->name,
            arena_printf(command->pool, "Format,%s", attribute_names(command->entity->kinds, command->pool)));
    }
    *clause = with_persons(command, clause_of(command->pool, row, term));
    return true;
}

static void want(admin_command *command, enum attribute attribute, const char *value)
{
    struct condition *condition = &command->where[attribute];

    if (!condition->set)
        condition->set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_add(condition->set, g_ascii_strdown(value, -1)))
        PB_ADD(command->pool, condition, values, arena_strdup(command->pool, value));
}

static bool want_item(admin_command *command, enum attribute attribute, const char *item, GError **err)
{
    const struct attribute_row *row = &attributes[attribute];
    const char *value = NULL;

    if (row->type == VALUE_TEXT || row->type == VALUE_NAME || row->type == VALUE_LABEL)
        value = item;
    else if (!value_apply(command->pool, (struct clause){attribute, TERM__FORM__EQUAL, item}, &value, err))
        return false;
    want(command, attribute, value ? value : row->unset ? row->unset : "");
    return true;
}

static bool add_condition(admin_command *command, struct clause clause, GError **err)
{
    const struct attribute_row *row = &attributes[clause.attribute];

    if (clause.form != TERM__FORM__EQUAL || clause.attribute == ATTR_NEW_NAME || clause.attribute == ATTR_RAW_USAGE)
        return error_set(err, ERR__BAD_INPUT, "%s is not a condition: use the keyword \"set\" to change a value",
                         row->name);

    g_autoptr(GPtrArray) items =
        clause.attribute == ATTR_NODE ? hostlist_expand(clause.text, err) : list_split(clause.text);
    if (!items)
        return false;
    if ((command->wanted += items->len) > MAX_WANTED)
        return error_set(err, ERR__TOO_LARGE, "a command's conditions may name %d values", MAX_WANTED);
    if (items->len == 0 || row->type == VALUE_TEXT)
        want(command, clause.attribute, items->len ? clause.text : "");
    EACH_ITEM (const char, item, items)
        if (!want_item(command, clause.attribute, item, err))
            return false;
    return true;
}

/* Whether an attribute says which records are meant, and so can never be set. */
static bool identifies(const struct entity *entity, enum attribute attribute)
{
    if (entity->kind == KIND_FEDERATION)
        return attribute == ATTR_FEDERATION;
    return attribute == entity->name || attribute == ATTR_TYPE || attribute_is_key_of(attribute, KIND_ASSOCIATION);
}

static bool add_setting(admin_command *command, struct clause clause, GError **err)
{
    const struct attribute_row *row = &attributes[clause.attribute];

    if (identifies(command->entity, clause.attribute) || clause.attribute >= SETTABLE_ATTRIBUTES ||
        (row->traits & AUTOMATIC) || (command->entity->kind == KIND_FEDERATION && clause.attribute != ATTR_CLUSTER))
        return error_set(err, ERR__BAD_INPUT, "cannot set %s to \"%s\": it is not a setting", row->name, clause.text);
    PB_ADD(command->pool, command, settings, clause);
    return true;
}

static bool read_query_term(admin_command *command, const Term *term, GString *format, GError **err)
{
    const __typeof__(*switches) *flag = term->form == TERM__FORM__BARE ? KEYWORD_FIND(term->name, switches) : NULL;
    struct clause clause;

    if (flag)
        command->flags |= flag->flags;
    else if (term->value && keyword_matches(term->name, "Fo*rmat"))
        g_string_append_printf(format, ",%s", term->value);
    else
        return read_term(command, term, &clause, err) && add_condition(command, clause, err);
    return true;
}

admin_command *command_of_query(const struct request *request, const AdminQuery *query, GError **err)
{
    g_autoptr(admin_command) command = command_new(request, query->entity, query->n_conditions, err);

    if (!command)
        return NULL;
    if ((query->has_start_time || query->has_end_time) && !(command->entity->kinds & (OF(EVENT) | OF(TRANSACTION)))) {
        error_set(err, ERR__BAD_INPUT, "only events and transactions take Start= and End=");
        return NULL;
    }
    command->local_cluster = query->local_cluster;
    g_autoptr(GString) format = g_string_new(NULL);
    for (size_t i = 0; i < query->n_conditions; i++)
        if (!read_query_term(command, query->conditions[i], format, err))
            return NULL;
    command->format = format->len > 0 ? arena_strdup(request->pool, format->str) : NULL;
    return g_steal_pointer(&command);
}

static bool read_edit_terms(admin_command *command, const AdminEdit *edit, GError **err)
{
    for (size_t i = 0; i < edit->n_conditions + edit->n_settings; i++) {
        const bool follows_set = i >= edit->n_conditions;
        struct clause clause;

        if (!read_term(command, follows_set ? edit->settings[i - edit->n_conditions] : edit->conditions[i], &clause,
                       err))
            return false;
        const bool sets =
            edit->action == ADMIN_EDIT__ACTION__ADD ? !identifies(command->entity, clause.attribute) : follows_set;
        if (!(sets ? add_setting : add_condition)(command, clause, err))
            return false;
    }
    return true;
}

admin_command *command_of_edit(const struct request *request, const AdminEdit *edit, GError **err)
{
    g_autoptr(admin_command) command = command_new(request, edit->entity, edit->n_conditions + edit->n_settings, err);

    if (command && command->entity->kind >= KIND_CREDIT) {
        error_set(err, ERR__BAD_INPUT, "\"%s\" can only be shown", edit->entity);
        return NULL;
    }
    return command && read_edit_terms(command, edit, err) ? g_steal_pointer(&command) : NULL;
}

bool command_has_condition(const admin_command *command, unsigned among, bool inside)
{
    for (enum attribute attribute = 0; attribute < ATTRIBUTES; attribute++)
        if (command->where[attribute].set && ((attributes[attribute].kinds & among) != 0) == inside)
            return true;
    return false;
}

bool condition_accepts(const struct condition *condition, const char *value)
{
    if (!condition->set)
        return true;

    g_autofree char *lowered = g_ascii_strdown(value ? value : "", -1);
    if (g_hash_table_contains(condition->set, lowered))
        return true;
    for (char *rest = lowered; rest;)
        if (g_hash_table_contains(condition->set, strsep(&rest, ",")))
            return true;
    return false;
}

bool command_accepts(const admin_command *command, const char *const *cells)
{
    for (enum attribute attribute = 0; attribute < ATTRIBUTES; attribute++)
        if (!condition_accepts(&command->where[attribute], cells[attribute]))
            return false;
    return true;
}

const struct clause *command_setting(const admin_command *command, enum attribute attribute)
{
    for (size_t i = command->n_settings; i > 0; i--)
        if (command->settings[i - 1].attribute == attribute)
            return &command->settings[i - 1];
    return NULL;
}
