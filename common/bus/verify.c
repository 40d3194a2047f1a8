/* The checks on an arriving message, in the order that they are made. Nothing is unpacked before its sender is known.
 */
#include "common/bus/verify.h"

#include "common/auth/roles.h"
#include "common/auth/user_map.h"
#include "common/bus/sealed.h"
#include "common/bus/subject.h"

const struct peer *verifier_find_peer(const struct verifier *verifier, struct address address)
{
    if (address.role == ROLE_CTLD)
        return peers_with_cluster(verifier->trusted, address.cluster);
    if (address.role == ROLE_DBD)
        return peers_with_dbd(verifier->trusted);
    return address.role == ROLE_FEDD ? peers_named(verifier->trusted, address.site) : NULL;
}

/* The server hands a site's own broadcasts back to it, and a hub carries those of sites that it does not know. */
static bool is_untrusted_broadcast(const struct verifier *verifier, struct arrival arrival, struct address to,
                                   struct address from)
{
    return arrival.at_border && to.role == ROLE_EVERYONE && !peers_named(verifier->trusted, from.site);
}

static bool check_site(const struct verifier *verifier, struct address from, bool at_border, GError **err)
{
    const struct peer *peer = peers_named(verifier->trusted, from.site);

    if (at_border ? !peer : g_strcmp0(from.site, verifier->self.site) != 0)
        return error_set(err, ERR__DENIED, "site \"%s\" is not trusted", from.site);
    if (verifier_find_peer(verifier, from) != peer || (from.role == ROLE_CTLD && !from.cluster))
        return error_set(err, ERR__DENIED, "site \"%s\" does not speak for %s", from.site,
                         from.cluster ? from.cluster : role_name(from.role));
    return true;
}

static bool check_sender(const struct verifier *verifier, arena *pool, struct arrival *arrival, struct address from,
                         GError **err)
{
    if (!arrival->at_border || !arrival->data.data || !peers_named(verifier->trusted, from.site))
        return check_site(verifier, from, arrival->at_border, err);

    GError *reason = NULL;
    const bool is_genuine =
        sealed_open(verifier->keys, pool, from.site, arrival->subject, arrival->now, &arrival->data, &reason) &&
        check_site(verifier, from, true, &reason);
    refusals_note(verifier->refused, from, is_genuine ? NULL : reason->message);
    if (!is_genuine)
        g_propagate_error(err, reason);
    return is_genuine;
}

static struct address interned(struct address address)
{
    return (struct address){address.role, g_intern_string(address.site), g_intern_string(address.cluster),
                            g_intern_string(address.instance)};
}

/* Only a fedd, or a job's origin, speaks for a person. dbd may ask about one. */
static bool speaks_for_person(const struct message *message)
{
    const struct verb_rule *rule = verb_rule(message->envelope->verb);

    return (message->from.role == ROLE_FEDD && rule->people) || (rule->flags & (VERB_SPONSORED | VERB_ABOUT_GUEST));
}

static bool is_about_guest(const Envelope *envelope)
{
    return verb_rule(envelope->verb)->flags & VERB_ABOUT_GUEST;
}

/* The site whose login a request's caller is; NULL for this one, or one that is not trusted. */
static const struct peer *peer_of_caller(const struct verifier *verifier, const struct message *message)
{
    return is_about_guest(message->envelope) ? peers_named(verifier->trusted, message->envelope->caller->site)
                                             : verifier_find_peer(verifier, message->from);
}

const char *verifier_name_to_look_up(const struct verifier *verifier, const struct message *message)
{
    const Envelope *envelope = message->envelope;

    if (!envelope || envelope->is_reply || !speaks_for_person(message) || !envelope->caller || !envelope->caller->user)
        return NULL;
    const struct peer *peer = peer_of_caller(verifier, message);
    return peer ? user_map_local_name(peer->users, message->pool, envelope->caller->user) : NULL;
}

/* Of what another site says of a person, only the name is believed, and at dbd that they administer that site. A
 * controller judges a submitter. */
static bool identify_caller(const struct verifier *verifier, struct message *message, Envelope *envelope, GError **err)
{
    if (!speaks_for_person(message)) {
        envelope->caller = NULL;
        return true;
    }
    if (!envelope->caller || !envelope->caller->user || !*envelope->caller->user)
        return error_set(err, ERR__DENIED, "the request names no caller");
    const struct peer *peer = peer_of_caller(verifier, message);
    if (!peer)
        return !is_about_guest(envelope) || error_set(err, ERR__DENIED, "the caller's site is not trusted");
    const Caller *stated = envelope->caller;
    envelope->caller = verifier->self.role == ROLE_DBD
                           ? peer_any_user(peer, verifier->callers, message->pool, stated->user)
                           : peer_map_user(peer, verifier->callers, message->pool, stated->user, err);
    if (!envelope->caller)
        return error_prefix(err, "site \"%s\"", verifier->self.site);
    if (verifier->self.role == ROLE_DBD)
        PB_SET(envelope->caller, is_home_admin, stated->is_site_admin);
    if (message->from.role == ROLE_CTLD && stated->site && stated->login)
        envelope->caller->submitter = arena_printf(message->pool, "%s@%s", stated->login, stated->site);
    return true;
}

static bool check_verb(const struct verifier *verifier, const struct message *message, GError **err)
{
    const Envelope *envelope = message->envelope;

    if (verb_may_pass(envelope, message->from.role, verifier->self.role))
        return true;
    if (verb_rule(envelope->verb) || envelope_check_known(envelope, NULL, err))
        error_set(err, ERR__DENIED, "the role table does not allow it");
    return error_prefix(err, "%s does not take %s from %s", role_name(verifier->self.role), verb_name(envelope->verb),
                        role_name(message->from.role));
}

static bool open_envelope(const struct verifier *verifier, struct arrival arrival, struct message *message,
                          GError **err)
{
    Envelope *envelope = pb_unpack_lenient(message->pool, &envelope__descriptor, arrival.data, err);

    message->envelope = envelope;
    return envelope && envelope_check_protocol(envelope, err) &&
           check_verb(verifier, message, message->is_broadcast ? NULL : err);
}

bool verify_envelope(const struct verifier *verifier, struct arrival arrival, struct message *message, GError **err)
{
    struct address to;
    struct address from;

    if (!subject_parse(message->pool, arrival.subject, &to, &from))
        return error_set(err, ERR__BAD_INPUT, "its subject is malformed");
    if (is_untrusted_broadcast(verifier, arrival, to, from) ||
        !check_sender(verifier, message->pool, &arrival, from, err))
        return false;
    if (arrival.data.data) {
        message->from = interned(from);
        message->is_broadcast = to.role == ROLE_EVERYONE;
        return open_envelope(verifier, arrival, message, err);
    }
    /* A bounce is unsigned, so its names stay in its pool. */
    message->from = from;
    return true;
}

bool verify_content(const struct verifier *verifier, struct message *message, GError **err)
{
    Envelope *envelope = (Envelope *)message->envelope;

    /* The peers may have changed while the message waited for its turn. */
    if (!check_site(verifier, message->from, g_strcmp0(message->from.site, verifier->self.site) != 0, err))
        return false;
    return !envelope || envelope->is_reply ||
           (identify_caller(verifier, message, envelope, err) &&
            verb_unpack_body(envelope, message->pool, &message->body, err));
}
