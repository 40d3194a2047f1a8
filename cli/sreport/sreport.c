/* sreport: adds up the ledger over a period, by account, user, wckey, job size or cluster. */
#include "cli/command/command.h"
#include "cli/command/prompt.h"
#include "cli/option/keyword.h"
#include "cli/sreport/sizes.h"
#include "cli/sreport/table.h"
#include "common/base/each.h"
#include "common/text/suggestion.h"

struct session {
    client *link;
    struct settings settings;
    bool has_quit;
};

static const struct {
    const char *names;
    enum family family;
} families[] = {{"cluster|clusters", FAMILY_CLUSTER},
                {"user|users", FAMILY_USER},
                {"job|jobs", FAMILY_JOB},
                {"reservation|reservations|resv", FAMILY_RESERVATION}};

#define BY_USER USAGE_QUERY__SHAPE__BY_USER
#define BY_JOB_SIZE USAGE_QUERY__SHAPE__BY_JOB_SIZE

static const struct report {
    const char *names;
    const char *help;
    enum family family;
    UsageQuery__Shape shape;
    line_maker *make_lines;
    const char *title;
    const char *names_format; /* the default columns before the resource's name, */
    const char *times_format; /* and those after it */
} reports[] = {
    {"AccountUtilizationByUser", "each account, with all beneath it, and its users", FAMILY_CLUSTER, BY_USER,
     lines_by_account_tree, "Cluster/Account/User Utilization", "Cluster,Accounts,Login,Proper", "Used,Energy"},
    {"UserUtilizationByAccount|UA*", "each user in each account, by use", FAMILY_CLUSTER, BY_USER,
     lines_by_user_and_account, "Cluster/User/Account Utilization", "Cluster,Login,Proper,Accounts", "Used,Energy"},
    {"UserUtilizationByWCKey|UW*", "each user with each wckey", FAMILY_CLUSTER, BY_USER, lines_by_user_and_wckey,
     "Cluster/User/WCKey Utilization", "Cluster,Login,Proper,WCKey", "Used"},
    {"WCKeyUtilizationByUser", "each wckey, and its users", FAMILY_CLUSTER, BY_USER, lines_by_wckey_and_user,
     "Cluster/WCKey/User Utilization", "Cluster,WCKey,Login,Proper", "Used"},
    {"Utilization", "the time that was allocated, down and idle", FAMILY_CLUSTER, USAGE_QUERY__SHAPE__WHOLE_CLUSTER,
     lines_of_whole_cluster, "Cluster Utilization", "Cluster", "Allocated,Down,PlannedDown,Idle,Planned,Reported"},
    {"TopUsage|TopUsers", "the users who used the most", FAMILY_USER, BY_USER, lines_of_top_users, "Users",
     "Cluster,Login,Proper,Accounts", "Used,Energy"},
    {"Utilization", "the time that each was used and idle", FAMILY_RESERVATION, USAGE_QUERY__SHAPE__BY_RESERVATION,
     lines_by_reservation, "Reservation Utilization", "Cluster,Name,Start,End,TresName,Allocated,Idle"},
    {"SizesByAccount", "each account's use, by size of job", FAMILY_JOB, BY_JOB_SIZE, sizes_by_account, "Job Sizes",
     "Cluster,Accounts"},
    {"SizesByAccountAndWCKey", "likewise, for each account and wckey", FAMILY_JOB, BY_JOB_SIZE,
     sizes_by_account_and_wckey, "Job Sizes", "Cluster,Accounts%-20"},
    {"SizesByWCKey", "likewise, for each wckey", FAMILY_JOB, BY_JOB_SIZE, sizes_by_wckey, "Job Sizes by Wckey",
     "Cluster,Wckey"},
};

void sreport_describe(struct vocabulary *words)
{
    arena *pool = words->pool;

    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        for (const struct report *report = reports; report < reports + G_N_ELEMENTS(reports); report++) {
            const char *usage =
                arena_printf(pool, "%s %s", keyword_name(families[i].names, pool), keyword_name(report->names, pool));

            if (report->family == families[i].family)
                vocabulary_add_form(words,
                                    (struct form){usage, report->help, settings_conditions(report->family, pool)});
        }
    }
    table_describe(words);
}

static const struct report *find_report(char **words, arena *pool, GError **err)
{
    __auto_type family = KEYWORD_FIND(words[0], families);
    g_autoptr(GString) valid = g_string_new(NULL);

    for (const struct report *report = reports; family && report < reports + G_N_ELEMENTS(reports); report++) {
        if (report->family != family->family)
            continue;
        if (words[1] && keyword_matches(words[1], report->names))
            return report;
        g_string_append_printf(valid, "%s%.*s", valid->len ? ", " : "", (int)strcspn(report->names, "|"),
                               report->names);
    }
    if (family)
        error_set(err, ERR__BAD_INPUT, "Not valid report \"%s\": there are %s", words[1] ? words[1] : "", valid->str);
    else
        error_set(err, ERR__BAD_INPUT, "invalid keyword \"%s\": reports are of a cluster, user, job or reservation",
                  words[0]);
    if (!family || words[1])
        suggest(err, words[family != NULL], family ? valid->str : KEYWORD_LIST(families, "", pool));
    return NULL;
}

/* With --tres or --json, each line names its resource and has no room for energy. */
static const char *format_of(const struct report *report, const struct settings *settings, arena *pool)
{
    if (settings->format || !report->times_format)
        return settings->format ? settings->format : report->names_format;
    if (!settings->resources && !settings->json)
        return arena_printf(pool, "%s,%s", report->names_format, report->times_format);
    return arena_printf(pool, "%s,TresName,%s", report->names_format,
                        report->shape == BY_USER ? "Used" : report->times_format);
}

static bool keep_page(void *context, const void *page, GError **err G_GNUC_UNUSED)
{
    if (((const UsagePage *)page)->cluster)
        g_ptr_array_add(context, (void *)page);
    return true;
}

static void add_resource_time(ResourceTime *sum, const ResourceTime *more)
{
    sum->count += more->count;
    sum->reported += more->reported;
    sum->allocated += more->allocated;
    sum->down += more->down;
    sum->planned_down += more->planned_down;
    sum->planned += more->planned;
    sum->overcommitted += more->overcommitted;
}

/* A federation is reported as one cluster. */
static void merge_pages(GPtrArray *pages, arena *pool)
{
    UsagePage *first = pages->len > 0 ? pages->pdata[0] : NULL;

    if (!first || !first->federation)
        return;
    UsagePage merged = USAGE_PAGE__INIT;
    EACH_ITEM (const UsagePage, page, pages) {
        for (size_t i = 0; i < page->n_rows; i++)
            PB_ADD(pool, &merged, rows, page->rows[i]);
        for (size_t i = 0; page != first && i < MIN(page->n_resources, first->n_resources); i++)
            add_resource_time(first->resources[i], page->resources[i]);
    }
    first->cluster = arena_printf(pool, "FED:%s", first->federation);
    first->rows = merged.rows;
    first->n_rows = merged.n_rows;
    g_ptr_array_set_size(pages, 1);
}

static bool print_report(client *link, const struct report *report, const struct settings *settings, arena *pool,
                         GError **err)
{
    g_autoptr(layout) columns = table_columns(report->shape, format_of(report, settings, pool), err);
    const UsageQuery *query = columns ? settings_query(settings, report->shape, link, pool, err) : NULL;
    g_autoptr(GPtrArray) pages = g_ptr_array_new();
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(uint64_t));
    struct report_contents contents = {settings, query, pool, lines, sizes};

    if (!query || !client_list(link, pool, (struct call){VERB__USAGE_LIST, .request = query}, keep_page, pages, err))
        return false;
    if (query->scope->federation && report->family != FAMILY_RESERVATION)
        merge_pages(pages, pool);
    if (report->shape == BY_JOB_SIZE && !sizes_choose(&contents, pages, err))
        return false;
    EACH_ITEM (const UsagePage, page, pages)
        report->make_lines(&contents, page);

    const char *title = report->family == FAMILY_USER
                            ? arena_printf(pool, "Top %u %s", settings->top_count, report->title)
                            : report->title;
    return table_print(&contents, title, columns, err);
}

static bool run_report(client *link, struct settings settings, char **words, arena *pool, GError **err)
{
    const struct report *report = find_report(words, pool, err);

    if (!report || !settings_parse_conditions(&settings, report->family, words + 2, pool, err))
        return false;
    if (report->shape == USAGE_QUERY__SHAPE__WHOLE_CLUSTER && (settings.accounts || settings.users || settings.wckeys))
        return error_set(err, ERR__BAD_INPUT,
                         "Utilization is of whole clusters, and takes no accounts, users or wckeys");
    return print_report(link, report, &settings, pool, err);
}

/* A report, or a word that changes how later ones look. */
static bool run_command(void *context, char **words, arena *pool, GError **err)
{
    static const struct {
        const char *names;
        enum print_style style;
    } styles[] = {{"parsable", PRINT_PARSABLE}, {"parsable2", PRINT_PARSABLE2}, {"nonparsable", PRINT_RULED}};
    __auto_type style = KEYWORD_FIND(words[0], styles);
    struct session *session = context;

    if (style)
        session->settings.accounting.print.style = style->style;
    else if (keyword_matches(words[0], "exit|quit"))
        session->has_quit = true;
    else if (keyword_matches(words[0], "time"))
        return settings_set_time_format(&session->settings, words[1] ? words[1] : "", err);
    else
        return run_report(session->link, session->settings, words, pool, err);
    return true;
}

int sreport_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct session session = {0};
    char **words = settings_parse_options(&session.settings, arguments, pool, err);
    g_autoptr(client) link = session.link = words ? command_open_client(err) : NULL;
    bool succeeded = link && (*words ? run_command(&session, words, pool, err)
                                     : prompt_run(run_command, &session, &session.has_quit));

    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
