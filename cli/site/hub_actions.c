/* The first operand of each is the hub's folder. */
#include "cli/site/hub_actions.h"

#include <stdio.h>

#define FIELD(member) offsetof(struct request, member)

const struct option_row hub_init_options[] = {
    {"port", 0, "PORT", option_text, FIELD(hub_port), "the port that sites dial (default: as before, or 7422)"},
    {"listen", 0, "ADDRESS", option_text, FIELD(hub_listen), "the address to bind (default: as before, or all)"},
    {0},
};

const struct option_row expel_options[] = {
    {"old-key", 0, NULL, option_flag, FIELD(only_old_key), "withdraw only the link key that the site has rotated"},
    {0},
};

bool init_hub(const struct request *request, GError **err)
{
    const char *folder = request->operands[0];
    const struct hub *hub =
        hub_plan(request->pool, folder, request->operands[1], request->hub_listen, request->hub_port, err);

    if (!hub || !hub_init(request->pool, folder, hub, err))
        return false;
    printf("Unless it is running, start the hub: skerry bus %s/nats.conf\n", folder);
    return true;
}

bool admit_site(const struct request *request, GError **err)
{
    const struct card *card = request_card(request, err);
    const char *folder = request->operands[0];

    if (!card || !hub_check_name(request->pool, folder, card, err))
        return false;
    const struct invitation *invitation = hub_admit(request->pool, folder, card, err);
    if (invitation)
        fputs(invitation_format(request->pool, invitation), stdout);
    return invitation;
}

bool expel_site(const struct request *request, GError **err)
{
    return (request->only_old_key ? hub_expel_old_key : hub_expel)(request->pool, request->operands[0],
                                                                   request->operands[1], err);
}
