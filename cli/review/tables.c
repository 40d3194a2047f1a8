/* The tables and their columns are read from proto/review.proto, through protobuf's descriptors. */
#include "cli/review/tables.h"

#include "cli/print/printer.h"
#include "common/base/each.h"
#include "common/text/list.h"

enum {
    DECIMAL_PLACES = 3
};

/* Of const ProtobufCFieldDescriptor. The caller frees the array. */
static GPtrArray *find_tables(const char *names)
{
    GPtrArray *tables = g_ptr_array_new();

    for (unsigned i = 0; i < review__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &review__descriptor.fields[i];

        if (field->type == PROTOBUF_C_TYPE_MESSAGE && (!names || list_contains(names, field->name)))
            g_ptr_array_add(tables, (void *)field);
    }
    return tables;
}

bool tables_check_name(const char *name, GError **err)
{
    g_autoptr(GPtrArray) tables = find_tables(NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    EACH_ITEM (const ProtobufCFieldDescriptor, table, tables) {
        if (g_str_equal(table->name, name))
            return true;
        g_ptr_array_add(names, (void *)table->name);
    }
    g_autofree char *choices = list_join(names);
    return error_set(err, ERR__BAD_INPUT, "there is no table \"%s\": choose from %s", name, choices);
}

static struct cell get_figure(const void *row, const struct field_scope *scope)
{
    const char *name = scope->field->name;
    struct cell cell = field_stored(row, name, g_str_has_suffix(name, "time") ? STORED_TIME : STORED_PLAIN);

    return cell.kind == CELL_DECIMAL ? cell_decimal(cell.decimal, DECIMAL_PLACES) : cell;
}

static bool print_table(const Review *review, const ProtobufCFieldDescriptor *table, struct print_options how,
                        GError **err)
{
    const ProtobufCMessageDescriptor *type = table->descriptor;
    g_autofree struct field *fields = g_new0(struct field, type->n_fields + 1);

    for (unsigned i = 0; i < type->n_fields; i++)
        fields[i] = (struct field){type->fields[i].name, .get = get_figure};
    g_autoptr(layout) columns = layout_new(fields);
    layout_add_all(columns);

    how.json_key = table->name;
    g_autoptr(printer) out = printer_new(columns, how);
    for (size_t i = 0; i < G_STRUCT_MEMBER(size_t, review, table->quantifier_offset); i++)
        printer_row(out, G_STRUCT_MEMBER(void **, review, table->offset)[i]);
    return printer_finish(out, err);
}

bool tables_print_csv(const Review *review, const char *name, FILE *stream, GError **err)
{
    return print_table(review, protobuf_c_message_descriptor_get_field_by_name(&review__descriptor, name),
                       (struct print_options){PRINT_CSV, .stream = stream}, err);
}

bool tables_print_json(const Review *review, const char *names, FILE *stream, GError **err)
{
    g_autoptr(GPtrArray) tables = find_tables(names);

    for (unsigned i = 0; i < tables->len; i++) {
        struct print_options how = {PRINT_JSON, .follows_table = i > 0, .precedes_table = i + 1 < tables->len,
                                    .stream = stream};

        if (!print_table(review, tables->pdata[i], how, err))
            return false;
    }
    return true;
}
