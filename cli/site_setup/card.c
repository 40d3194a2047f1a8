/* Cards and invitations are in the syntax of slurm.conf. */
#include "cli/site_setup/card.h"

#include <string.h>

#include "common/text/list.h"

#define FIELD(member) offsetof(struct invitation, member)

static const struct setting invitation_settings[] = {
    {"Site", &setting_name, FIELD(site)},
    {"HubHost", &setting_text, FIELD(hub_host)},
    {"HubPort", &setting_port, FIELD(hub_port)},
    {"HubCertificate", &setting_text, FIELD(hub_certificate)},
    {"SiteCertificate", &setting_text, FIELD(site_certificate)},
    {0},
};

static const char *format_record(arena *pool, const struct setting *table, const void *record, const char *left_out)
{
    GString *text = g_string_new(NULL);

    for (const struct setting *row = table; row->key; row++) {
        const void *field = (const char *)record + row->offset;
        if (list_contains(left_out, row->key) || (row->type == &setting_text && !*(const char *const *)field))
            continue;
        g_autofree char *value = row->type->format(row, field);
        reader_append_pair(text, row->key, value);
        g_string_append_c(text, '\n');
    }
    return arena_adopt(pool, g_string_free(text, false));
}

const char *card_format(arena *pool, const struct peer *site)
{
    return format_record(pool, peer_settings, site, "Users,MinUid,AccountingRights");
}

const char *card_format_with_grants(arena *pool, const struct peer *site)
{
    return format_record(pool, peer_settings, site, "LinkKey");
}

const char *invitation_format(arena *pool, const struct invitation *invitation)
{
    return format_record(pool, invitation_settings, invitation, NULL);
}

struct invitation *invitation_load(arena *pool, const char *path, GError **err)
{
    struct invitation *invitation = ARENA_NEW(pool, struct invitation, 1);

    if (!setting_load_file(invitation_settings, invitation, pool, path, FINDING_INVALID, err))
        return NULL;
    if (invitation->site && invitation->hub_host && invitation->hub_port && invitation->hub_certificate &&
        invitation->site_certificate)
        return invitation;
    error_set(err, ERR__BAD_INPUT, "%s is not an invitation from \"skerry hub admit\"", path);
    return NULL;
}

bool host_check(const char *host, GError **err)
{
    if (*host && strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-") == strlen(host))
        return true;
    return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a host name or an IPv4 address", host);
}
