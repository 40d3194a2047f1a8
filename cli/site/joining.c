/* Each checks all that it was given before it changes anything, and then says what it changed. */
#include "cli/site/joining.h"

#include <stdio.h>
#include <string.h>

#include "cli/site_setup/link.h"
#include "common/text/printable.h"

#define FIELD(member) offsetof(struct request, member)

static bool set_replacement(const struct option_use *use, GError **err)
{
    const bool keeps = g_str_equal(use->value, "keep-grants");

    *(enum replacement *)use->field = keeps ? REPLACE_KEEPING_GRANTS : REPLACE_DROPPING_GRANTS;
    return keeps || g_str_equal(use->value, "drop-grants") ||
           error_set(err, ERR__BAD_INPUT, "\"%s\" is neither keep-grants nor drop-grants", use->value);
}

const struct option_row grant_options[] = {
    {"users", 0, "MAP", option_list, FIELD(grants.users),
     "whom to admit: NAME, THEIRS:OURS or \"same\" (default: nobody)"},
    {"min-uid", 0, "UID", option_text, FIELD(grants.min_uid), "the lowest local uid to map to (default: 1000)"},
    {"accounting-rights", 0, "yes|no", option_text, FIELD(grants.rights), "let its people keep their AdminLevel here"},
    {"replace-key", 0, "keep-grants|drop-grants", set_replacement, FIELD(grants.replacement),
     "take a key that the pinned one did not sign"},
    {0},
};

const struct option_row join_options[] = {
    {"trust", 0, NULL, option_flag, FIELD(trusts_inviter), "trust the site that invites, as any option below does"},
    {0},
};

void print_claims(arena *pool, const struct peer *site)
{
    g_autofree char *clusters = printable_copy(site->clusters ? site->clusters : "none");

    printf("Site %s may speak for these clusters: %s\nRuns dbd: %s\nKey: %s\n", site->site, clusters,
           site->runs_dbd ? "yes" : "no", key_fingerprint(pool, site->key));
}

static const char *shown_value(arena *pool, const struct setting *row, const struct peer *peer)
{
    const char *line = record_format(pool, (struct setting[]){*row, {0}}, peer, NULL);

    return *line ? arena_adopt(pool, printable_copy(g_strchomp(arena_strdup(pool, strchr(line, '=') + 1)))) : "none";
}

static void print_changes(arena *pool, const struct trust *trust)
{
    bool has_changed = memcmp(trust->earlier->key, trust->peer.key, PEER_KEY_BYTES) != 0;

    if (has_changed)
        printf("Changed the key from %s, %s\n", key_fingerprint(pool, trust->earlier->key),
               trust->replaces_key ? "on your word" : "which signed the new one");
    for (const struct setting *row = peer_settings; row->key; row++) {
        const char *before = shown_value(pool, row, trust->earlier);
        const char *after = shown_value(pool, row, &trust->peer);
        if (g_str_has_suffix(row->key, "Key") || g_str_equal(before, after))
            continue;
        printf("Changed %s from %s to %s\n", row->key, before, after);
        has_changed = true;
    }
    if (!has_changed)
        puts("Changed nothing");
}

static bool save_trust(const struct request *request, const struct trust *trust, GError **err)
{
    if (!trust_save(request->pool, &request->site, trust, err))
        return false;
    print_claims(request->pool, &trust->peer);
    printf("Users: %s\n", trust->peer.users ? trust->peer.users : "nobody");
    if (trust->earlier)
        print_changes(request->pool, trust);
    else
        puts("It is new here: check the key against the one that \"skerry site init\" shows there");
    return true;
}

static const struct trust *prepare_trust(const struct request *request, const struct card *card, GError **err)
{
    return card ? trust_prepare(request->pool, &request->site, card, &request->grants, err) : NULL;
}

bool trust_site(const struct request *request, GError **err)
{
    const char *operand = request->operands[0];
    const bool is_name =
        !request->file.text && !strchr(operand, '/') && site_trusts(request->pool, &request->site, operand);
    const struct card *card =
        is_name ? trust_recall(request->pool, &request->site, operand, err) : request_card(request, err);
    const struct trust *trust = prepare_trust(request, card, err);

    return trust && save_trust(request, trust, err);
}

bool invite_site(const struct request *request, GError **err)
{
    arena *pool = request->pool;
    const char *hub = link_local_hub(pool, &request->site);
    if (!hub)
        return error_set(err, ERR__NOT_FOUND, "this site runs no hub: make one with \"skerry site init --hub=HOST\"");

    const struct card *card = request_card(request, err);
    const struct trust *trust = prepare_trust(request, card, err);
    /* A card that follows from a pinned key, or replaces one, has been vouched for already. */
    if (!trust || (!trust->earlier && !hub_check_name(pool, hub, card, err)))
        return false;
    struct invitation *invitation = hub_admit(pool, hub, card, err);
    const struct card *own = invitation ? site_renew_card(pool, &request->site, err) : NULL;
    if (!own)
        return false;
    invitation_enclose_card(invitation, pool, own);
    const char *path = hub_save_invitation(pool, hub, invitation, err);
    if (!path || !save_trust(request, trust, err))
        return false;
    printf("Send it %s\n", path);
    return true;
}

static bool trusts_inviter(const struct request *request)
{
    const struct grants *grants = &request->grants;

    return request->trusts_inviter || grants->users || grants->min_uid || grants->rights ||
           grants->replacement != REPLACE_NEVER;
}

bool join_hub(const struct request *request, GError **err)
{
    arena *pool = request->pool;
    const struct invitation *invitation = request_invitation(request, err);
    const struct trust *trust = NULL;
    bool has_new_key = false;

    if (!invitation || !link_check(pool, &request->site, invitation, err))
        return false;
    if (trusts_inviter(request) &&
        !(trust = prepare_trust(request, invitation_accept_card(pool, invitation, err), err)))
        return false;
    if (!link_join(pool, &request->site, invitation, &has_new_key, err))
        return false;
    printf("The bus will link to the hub at %s:%u\n", invitation->hub_host, invitation->hub_port);
    if (has_new_key)
        printf("It uses its new key, so the hub's administrator can run: skerry hub expel --old-key DIR %s\n",
               request->site.name);
    if (!trust && invitation->card)
        puts("The invitation holds its sender's card too: to trust that site, join again with --users or --trust");
    return !trust || save_trust(request, trust, err);
}
