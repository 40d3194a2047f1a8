#include "common/client/fields/share.h"

#include <math.h>

#include "common/client/table/json.h"
#include "common/policy/tres.h"
#include "proto/share.pb-c.h"

#define PLACES 6

static struct cell get_account(const void *row, const struct field_scope *scope)
{
    const ShareView *view = row;
    return cell_text(arena_printf(scope->pool, "%*s%s", scope->json ? 0 : (int)view->depth, "", view->account));
}

static struct cell get_cluster(const void *row G_GNUC_UNUSED, const struct field_scope *scope)
{
    return cell_text(((const ShareQuery *)scope->context)->cluster);
}

static struct cell get_raw_shares(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    const ShareView *view = row;
    if (view->uses_parent)
        return cell_text("parent");
    return view->has_raw_shares ? cell_number(view->raw_shares) : cell_none();
}

static struct cell get_raw_usage(const void *row, const struct field_scope *scope G_GNUC_UNUSED)
{
    return cell_number(llround(((const ShareView *)row)->raw_usage));
}

static struct cell get_parts(const void *row, const struct field_scope *scope)
{
    const ShareView *view = row;
    json_t *object = scope->json ? json_object() : NULL;
    for (size_t i = 0; object && i < view->n_parts; i++)
        json_object_set_new(object, view->parts[i]->name, json_integer(llround(view->parts[i]->value)));
    if (object)
        return cell_json(object, scope->pool);

    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < view->n_parts; i++)
        g_string_append_printf(text, "%s%s=%lld", i ? "," : "", view->parts[i]->name, llround(view->parts[i]->value));
    return cell_text(arena_adopt(scope->pool, g_string_free(text, false)));
}

static const ProtobufCFieldDescriptor *member_of(const struct field_scope *scope)
{
    return protobuf_c_message_descriptor_get_field_by_name(&share_view__descriptor, scope->field->source);
}

static struct cell get_fraction(const void *row, const struct field_scope *scope)
{
    const ProtobufCFieldDescriptor *member = member_of(scope);
    if (member->quantifier_offset && !G_STRUCT_MEMBER(protobuf_c_boolean, row, member->quantifier_offset))
        return cell_none();
    return cell_decimal(G_STRUCT_MEMBER(double, row, member->offset), PLACES);
}

static struct cell get_minutes(const void *row, const struct field_scope *scope)
{
    const ProtobufCFieldDescriptor *member = member_of(scope);
    const struct tres_list minutes = {G_STRUCT_MEMBER(size_t, row, member->quantifier_offset),
                                      G_STRUCT_MEMBER(Tres **, row, member->offset)};
    if (scope->json)
        return cell_json_resources(minutes, scope->pool);
    return cell_text(arena_adopt(scope->pool, tres_format(minutes, TRES_BARE_NUMBERS)));
}

const struct field share_fields[] = {
    {"Account", .width = -20, .get = get_account},
    {"Cluster", .width = 10, .get = get_cluster},
    {"ClusterUsage", .width = 40, .get = get_parts},
    {"EffectvUsage", .width = 13, .get = get_fraction, .source = "effective_usage", JSON("effective_usage")},
    {"FairShare", .width = 10, .get = get_fraction, .source = "factor", JSON("fairshare")},
    {"GrpTRESMins", .width = 30, .get = get_minutes, .source = "minute_limits"},
    {"GrpTRESRaw", .width = 30, .get = get_minutes, .source = "minutes_used"},
    {"ID", .width = 6, STORED("id")},
    {"LevelFS", .width = 10, .get = get_fraction, .source = "level"},
    {"NormShares", .width = 11, .get = get_fraction, .source = "shares", JSON("shares_normalized")},
    {"NormUsage", .width = 11, .get = get_fraction, .source = "usage", JSON("usage_normalized")},
    {"Partition", .width = 12, STORED("partition")},
    {"RawShares", .width = 10, .get = get_raw_shares, JSON("shares")},
    {"RawUsage", .width = 11, .get = get_raw_usage, JSON("usage")},
    {"TRESRunMins", .width = 30, .get = get_minutes, .source = "minutes_to_run"},
    {"User", .width = 10, STORED("user")},
    {"Depth", STORED("depth"), JSON_ONLY, JSON_OR("depth", "0")},
    {0},
};
