/* What an invitation cannot do without comes last, so that one that was cut short is refused. */
#include "cli/site_setup/invitation.h"

#include <string.h>

#define FIELD(member) offsetof(struct invitation, member)

static const struct setting invitation_settings[] = {
    {"Site", &setting_name, FIELD(site)},
    {"Expires", &setting_text, FIELD(last_day)},
    {"Card", &setting_text, FIELD(card)},
    {"HubHost", &setting_text, FIELD(hub_host)},
    {"HubPort", &setting_port, FIELD(hub_port)},
    {"HubCertificate", &setting_text, FIELD(hub_certificate)},
    {"SiteCertificate", &setting_text, FIELD(site_certificate)},
    {0},
};

const char *invitation_format(arena *pool, const struct invitation *invitation)
{
    return record_format(pool, invitation_settings, invitation, NULL);
}

struct invitation *invitation_accept(arena *pool, struct received file, GError **err)
{
    static const struct setting *const tables[] = {invitation_settings, NULL};
    struct invitation *invitation = ARENA_NEW(pool, struct invitation, 1);

    if (!record_parse(pool, tables, invitation, file, err))
        error_prefix(err, "not an invitation");
    else if (!invitation->site || !invitation->hub_host || !invitation->hub_port || !invitation->hub_certificate ||
             !invitation->site_certificate)
        error_set(err, ERR__BAD_INPUT, "%s is not an invitation from \"skerry hub admit\", or not all of one",
                  file.name);
    else if (!record_check_day(invitation->last_day, "ask the hub's administrator for another", err) ||
             !host_check(invitation->hub_host, err))
        error_prefix(err, "cannot take the invitation in %s", file.name);
    else
        return invitation;
    return NULL;
}

void invitation_enclose_card(struct invitation *invitation, arena *pool, const struct card *card)
{
    invitation->card = arena_adopt(pool, g_base64_encode((const guchar *)card->text, strlen(card->text)));
}

struct card *invitation_accept_card(arena *pool, const struct invitation *invitation, GError **err)
{
    if (!invitation->card) {
        error_set(err, ERR__BAD_INPUT, "the invitation holds no card to trust: join, then use \"skerry site trust\"");
        return NULL;
    }
    size_t size = 0;
    g_autofree guchar *bytes = g_base64_decode(invitation->card, &size);
    const char *text = arena_printf(pool, "%.*s", (int)size, (const char *)bytes);
    return card_accept(pool, (struct received){"the invitation's Card", text}, err);
}

bool host_check(const char *host, GError **err)
{
    if (*host && strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-") == strlen(host))
        return true;
    return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a host name or an IPv4 address", host);
}
