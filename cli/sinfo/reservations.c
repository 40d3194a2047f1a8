#include "cli/sinfo/reservations.h"

#include <string.h>

#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/client/fields/reservation.h"

static const struct field fields[] = {
    {"Name", "RESV_NAME", 'n', STORED("name")},
    {"State", "STATE", 't', .get = reservation_cell_state},
    {"StartTime", "START_TIME", 'S', STORED_AS(TIME, "start_time")},
    {"EndTime", "END_TIME", 'e', STORED_AS(TIME, "end_time")},
    {"Duration", "DURATION", 'l', .get = reservation_cell_duration},
    {"NodeList", "NODELIST", 'N', STORED("nodes")},
    {0},
};

struct row {
    Reservation reservation;
    const char *cluster;
};

static bool fetch(void *context G_GNUC_UNUSED, struct source from, GPtrArray *rows, GError **err)
{
    if (!listing_reservations(from, rows, err))
        return false;
    for (guint i = 0; i < rows->len; i++)
        rows->pdata[i] =
            arena_copy(from.pool, &(struct row){*(Reservation *)rows->pdata[i], from.cluster}, sizeof(struct row));
    return true;
}

static struct cell get_cluster(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_text(((const struct row *)row)->cluster);
}

static bool print_json(void *context G_GNUC_UNUSED, const struct section *section, GError **err)
{
    static const struct field cluster = {"Cluster", .get = get_cluster};
    g_autoptr(layout) columns = layout_new(reservation_fields);

    layout_add(columns, (struct column){&cluster});
    layout_add_json(columns);
    return printer_print(columns, (struct print_options){PRINT_JSON, .json_key = "reservations"}, section->rows, err);
}

static bool print(void *context, const struct section *section, GError **err)
{
    const struct report_options *options = context;
    int width = (int)strlen("RESV_NAME");

    if (section->rows->len == 0)
        return options->no_header || puts("No reservations in the system") >= 0;
    EACH_ITEM (const Reservation, reservation, section->rows)
        width = MAX(width, (int)strlen(reservation->name));

    g_autofree char *format = g_strdup_printf("%%%dn  %%.8t  %%.19S  %%.19e  %%.11l  %%N", width);
    g_autoptr(layout) columns = layout_new(fields);

    return layout_parse_letters(columns, format, err) &&
           printer_print(columns, (struct print_options){PRINT_FORMATTED, options->no_header}, section->rows, err);
}

bool sinfo_list_reservations(const struct report_options *options, GError **err)
{
    return report_run(&(struct report){options, .context = (void *)options, .fetch = fetch,
                                       .print = options->json ? print_json : print},
                      err);
}
