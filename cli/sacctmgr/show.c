/* show and dump. */
#include <float.h>
#include <stdio.h>
#include <time.h>

#include "cli/print/printer.h"
#include "cli/sacctmgr/session.h"
#include "common/client/fields/setting.h"
#include "common/client/table/json.h"
#include "common/conf/conf.h"
#include "common/conf/setting.h"
#include "common/text/timestamp.h"

/* The first page brings the columns. */
struct table {
    const struct sacctmgr *session;
    struct field *fields;
    ListingColumn__Type *types;
    layout *columns;
    printer *out;
};

/* What does not fit its column's type, such as a share of "parent", stays text. */
static struct cell typed_cell(ListingColumn__Type type, const char *text, arena *pool)
{
    struct tres_list resources = {0};
    int64_t number;
    uint32_t time;
    double decimal;

    if (type == LISTING_COLUMN__TYPE__TIME)
        return cell_none(); /* it is "Unknown" */
    if (type == LISTING_COLUMN__TYPE__LIST)
        return cell_json_list(text, pool);
    if (type == LISTING_COLUMN__TYPE__RESOURCES && (!*text || tres_parse(pool, text, &resources, NULL)))
        return cell_json_resources(resources, pool);
    if (type == LISTING_COLUMN__TYPE__COUNT && number_parse_i64(text, 0, INT64_MAX, &number, NULL))
        return cell_number(number);
    if (type == LISTING_COLUMN__TYPE__DECIMAL && number_parse_decimal(text, -DBL_MAX, DBL_MAX, &decimal, NULL))
        return cell_decimal(decimal, 0);
    if (type == LISTING_COLUMN__TYPE__MINUTES && duration_parse_minutes(text, &time, NULL))
        return cell_limit(time);
    if (type == LISTING_COLUMN__TYPE__SECONDS && duration_parse_seconds(text, &time, NULL))
        return cell_limit(time);
    /* A tree indents its names. */
    return cell_text(text + strspn(text, " "));
}

static struct cell get_cell(const void *row, const struct field_scope *scope)
{
    const struct table *table = scope->context;
    const size_t column = (size_t)(scope->field - table->fields);
    const char *text = ((const char *const *)row)[column];
    int64_t when;

    if (table->types[column] == LISTING_COLUMN__TYPE__TIME && number_parse_i64(text, 0, INT64_MAX, &when, NULL))
        return cell_time(when);
    return scope->json ? typed_cell(table->types[column], text, scope->pool) : cell_text(text);
}

static void open_table(struct table *table, const ListingPage *page)
{
    const struct sacctmgr *session = table->session;
    const enum print_style style = session->json        ? PRINT_JSON
                                   : session->parsable2 ? PRINT_PARSABLE2
                                   : session->parsable  ? PRINT_PARSABLE
                                                        : PRINT_RULED;

    table->fields = ARENA_NEW(session->pool, struct field, page->n_columns + 1);
    table->types = ARENA_NEW(session->pool, ListingColumn__Type, page->n_columns);
    table->columns = layout_new(table->fields);
    for (size_t i = 0; i < page->n_columns; i++) {
        const ListingColumn *column = page->columns[i];

        table->fields[i] = (struct field){arena_strdup(session->pool, column->name),
                                          arena_strdup(session->pool, column->heading), .get = get_cell};
        table->types[i] = column->type;
        layout_add(table->columns, (struct column){&table->fields[i], column->width});
    }
    table->out =
        printer_new(table->columns,
                    (struct print_options){style, session->no_header,
                                           .json_key = arena_strdup(session->pool, page->entity), .context = table});
}

static bool print_page(void *context, const void *message, GError **err G_GNUC_UNUSED)
{
    struct table *table = context;
    const ListingPage *page = message;

    if (!table->out)
        open_table(table, page);
    for (size_t i = 0; i + table->columns->count <= page->n_cells; i += table->columns->count)
        printer_row(table->out, page->cells + i);
    return true;
}

/* Or adds it to object, unless that is NULL. */
static void print_setting(json_t *object, const char *key, const char *value)
{
    const struct cell cell = setting_cell(setting_find(conf_settings, key), value);

    if (object)
        json_object_set_new(object, key, json_of_cell(&(struct field){0}, &cell));
    else
        printf("%-22s = %s\n", key, value ? value : "(null)");
}

static bool show_configuration(const struct sacctmgr *session, GError **err)
{
    const Settings *remote = client_call(session->link, session->pool, (struct call){VERB__ADMIN_CONFIG}, err);
    g_autofree char *now = timestamp_format_standard(time(NULL));

    if (!remote)
        return false;

    json_t *own = session->json ? json_object() : NULL, *dbd = session->json ? json_object() : NULL;

    if (!session->json)
        printf("Configuration data as of %s\n", now);
    for (const struct conf_pair *pair = setting_list(conf_settings, client_conf(session->link), session->pool);
         pair->key; pair++)
        if (g_str_has_prefix(pair->key, "Accounting") ||
            keyword_matches(pair->key, "AuthType*|ClusterName*|MessageTimeout*|PrivateData*|TrackWCKey*"))
            print_setting(own, pair->key, pair->value);
    if (!session->json)
        puts("\nSlurmDBD configuration:");
    for (size_t i = 0; i < remote->n_settings; i++)
        print_setting(dbd, remote->settings[i]->name, remote->settings[i]->value);
    if (session->json)
        json_print_document("config", json_pack("{so so}", "cluster", own, "dbd", dbd));
    return true;
}

/* Times are read here, in the user's time zone. */
static bool add_condition(const struct sacctmgr *session, AdminQuery *query, const char *word, GError **err)
{
    Term *term = sacctmgr_term(session, word);

    if (sacctmgr_is_about_hours(query->entity)) {
        if (!sacctmgr_read_date(session, term, err))
            return false;
    } else if (term->value && keyword_matches(term->name, "Star*tTime")) {
        query->has_start_time = true;
        return timestamp_parse(term->value, time(NULL), TIMESTAMP_PAST, &query->start_time, err);
    } else if (term->value && keyword_matches(term->name, "En*dTime")) {
        query->has_end_time = true;
        return timestamp_parse(term->value, time(NULL), TIMESTAMP_PAST, &query->end_time, err);
    }
    if (!sacctmgr_is(word, "where"))
        PB_ADD(session->pool, query, conditions, term);
    return true;
}

bool sacctmgr_show(struct sacctmgr *session, char **words, GError **err)
{
    AdminQuery *query = PB_NEW(session->pool, admin_query);
    struct table table = {session};

    if (!*words)
        return error_set(err, ERR__BAD_INPUT, "name what to show, such as account or user: see sacctmgr --help");
    if (keyword_matches(*words, "con*figuration"))
        return show_configuration(session, err);
    query->entity = *words;
    query->local_cluster = client_local_cluster(session->link);
    if (session->with_associations)
        PB_ADD(session->pool, query, conditions, sacctmgr_term(session, "WithAssoc"));
    for (char **word = words + 1; *word; word++)
        if (!add_condition(session, query, *word, err))
            return false;

    const Verb verb = sacctmgr_is_about_hours(query->entity) ? VERB__ALLOCATION_SHOW : VERB__ADMIN_SHOW;
    const bool succeeded =
        client_list(session->link, NULL, (struct call){verb, .request = query}, print_page, &table, err) &&
        printer_finish(table.out, err);
    g_clear_pointer(&table.out, printer_free);
    g_clear_pointer(&table.columns, layout_free);
    return succeeded;
}

/* Written in place, so that it may be a device or a pipe. */
static bool write_file(const char *path, const char *text, GError **err)
{
    FILE *file = fopen(path, "we");
    const bool written = file && fputs(text, file) >= 0;

    return (file && fclose(file) == 0 && written) || error_set_errno(err, "could not write %s", path);
}

bool sacctmgr_dump(struct sacctmgr *session, char **words, GError **err)
{
    DumpRequest wanted = DUMP_REQUEST__INIT;
    const char *path = NULL;

    for (char **word = words; *word; word++) {
        const Term *term = sacctmgr_term(session, *word);

        if (term->value && keyword_matches(term->name, "File"))
            path = term->value;
        else if (!wanted.cluster && (!term->value || keyword_matches(term->name, "Cluster")))
            wanted.cluster = term->value ? term->value : term->name;
        else
            return error_set(err, ERR__BAD_INPUT, "unknown option \"%s\": dump takes a cluster and File=", *word);
    }
    if (!wanted.cluster)
        return error_set(err, ERR__BAD_INPUT, "name the cluster to dump: sacctmgr dump CLUSTER [file=FILE]");

    const Dump *dump =
        client_call(session->link, session->pool, (struct call){VERB__ADMIN_DUMP, .request = &wanted}, err);
    return dump && write_file(path ? path : arena_printf(session->pool, "%s.cfg", wanted.cluster), dump->text, err);
}
