/* The role table, and the questions that are put to it. */
#include "common/auth/roles.h"

#include "common/policy/privacy.h"
#include "proto/admin.pb-c.h"
#include "proto/allocation.pb-c.h"
#include "proto/buffer.pb-c.h"
#include "proto/cluster.pb-c.h"
#include "proto/conf.pb-c.h"
#include "proto/diagnosis.pb-c.h"
#include "proto/event.pb-c.h"
#include "proto/federation.pb-c.h"
#include "proto/feed.pb-c.h"
#include "proto/history.pb-c.h"
#include "proto/import.pb-c.h"
#include "proto/job.pb-c.h"
#include "proto/leave.pb-c.h"
#include "proto/node.pb-c.h"
#include "proto/nonstop.pb-c.h"
#include "proto/policy.pb-c.h"
#include "proto/relay.pb-c.h"
#include "proto/reservation.pb-c.h"
#include "proto/review.pb-c.h"
#include "proto/share.pb-c.h"
#include "proto/step.pb-c.h"
#include "proto/trigger.pb-c.h"
#include "proto/why.pb-c.h"

#define FROM(role) (1U << ROLE_##role)
#define TYPE(name) (&name##__descriptor)

enum {
    NOBODY = 0,
    ROOT = PRIVILEGE_ROOT,
    ANYONE = PRIVILEGE_USER,
    ADMINISTRATORS = PRIVILEGE_ADMINISTRATOR,
    OPERATORS = PRIVILEGE_OPERATOR | ADMINISTRATORS,
    COORDINATORS = PRIVILEGE_COORDINATOR | OPERATORS,
    REVIEWERS = PRIVILEGE_REVIEWER | OPERATORS,
};

/* Each row: who serves it, who sends it, which people may ask for it, its body, its reply, its flags. */
static const struct verb_rule rules[] = {
    [VERB__DIRECTORY] = {ROLE_FEDD, 0, ANYONE, NULL, TYPE(directory)},
    [VERB__RELAY_OPEN] = {ROLE_FEDD, 0, ANYONE, TYPE(relay_request), TYPE(relay_grant)},
    [VERB__FEDD_BEACON] = {ROLE_FEDD, FROM(FEDD), NOBODY, NULL, NULL, VERB_STATEMENT},
    [VERB__PEER_ECHO] = {ROLE_FEDD, FROM(FEDD), NOBODY, TYPE(peer_echo), NULL, VERB_STATEMENT},
    [VERB__FEDD_ECHO] = {ROLE_CTLD, FROM(FEDD), NOBODY, NULL, NULL, VERB_STATEMENT},

    /* Clusters. */
    [VERB__PING] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(cluster_beacon)},
    [VERB__CONFIG_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(settings)},
    [VERB__NODE_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(node_query), TYPE(node_page), VERB_PAGED},
    [VERB__PARTITION_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(partition_page)},
    [VERB__LICENSE_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(license_page)},
    [VERB__NODE_UPDATE] = {ROLE_CTLD, FROM(FEDD), OPERATORS, TYPE(node_update), NULL, VERB_MUTATION},
    [VERB__MEMBER_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(policy)},
    [VERB__PARTITION_EDIT] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS, TYPE(partition_edit), NULL, VERB_MUTATION},
    [VERB__RECONFIGURE] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS},
    [VERB__SHUTDOWN] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS, TYPE(shutdown)},
    [VERB__DIAGNOSIS] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(diagnosis)},
    [VERB__DIAGNOSIS_RESET] = {ROLE_CTLD, FROM(FEDD), OPERATORS},
    [VERB__HOLDER_ABANDON] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS, TYPE(holder_lost), TYPE(job_failures),
                              VERB_MUTATION},

    /* Reservations. */
    [VERB__RESERVATION_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(reservation_page)},
    [VERB__RESERVATION_CREATE] = {ROLE_CTLD, FROM(FEDD), OPERATORS, TYPE(reservation), TYPE(reservation),
                                  VERB_MUTATION},
    [VERB__RESERVATION_UPDATE] = {ROLE_CTLD, FROM(FEDD), OPERATORS, TYPE(reservation), TYPE(reservation),
                                  VERB_MUTATION},
    [VERB__RESERVATION_DELETE] = {ROLE_CTLD, FROM(FEDD), OPERATORS, TYPE(reservation), NULL, VERB_MUTATION},

    /* Jobs and steps. The controller checks the caller against each job. */
    [VERB__JOB_SUBMIT] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(submission), TYPE(submitted),
                          VERB_MUTATION | VERB_NAMES_HOST},
    [VERB__JOB_TEST] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(submission), TYPE(forecast), VERB_NAMES_HOST},
    [VERB__JOB_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_query), TYPE(job_page), VERB_PAGED},
    [VERB__JOB_SCRIPT] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_ref), TYPE(payload)},
    [VERB__JOB_SIGNAL] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_signal), TYPE(job_failures), VERB_MUTATION},
    [VERB__JOB_CONTROL] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_control), TYPE(job_failures), VERB_MUTATION},
    [VERB__JOB_UPDATE] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_update), TYPE(job_failures), VERB_MUTATION},
    [VERB__JOB_WAIT] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_wait), TYPE(job_page), VERB_HELD},
    [VERB__JOB_FINISH] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_finish), NULL, VERB_MUTATION},
    [VERB__JOB_WHY] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(why_query), TYPE(explanation)},
    [VERB__JOB_ATTEND] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_ref)},
    [VERB__STEP_CREATE] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(step_request), TYPE(step_page),
                           VERB_MUTATION | VERB_HELD},
    [VERB__STEP_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_query), TYPE(step_page), VERB_PAGED},
    [VERB__STEP_WAIT] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_ref), TYPE(step_page), VERB_HELD},
    [VERB__STEP_CALL] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(step_call), TYPE(step_page), VERB_MUTATION},
    [VERB__NONSTOP_ORDER] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(nonstop_order), NULL, VERB_MUTATION},
    [VERB__NONSTOP_SHOW] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(nonstop_query), TYPE(nonstop_view), VERB_HELD},

    /* Events. */
    [VERB__EVENT_READ] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(event_query), TYPE(event_page)},
    [VERB__EVENT_WAIT] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(event_query), TYPE(event_page), VERB_HELD},

    /* Triggers and burst buffers. */
    [VERB__TRIGGER_SET] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(trigger), NULL, VERB_MUTATION},
    [VERB__TRIGGER_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(trigger_filter), TYPE(trigger_page), VERB_PAGED},
    [VERB__TRIGGER_CLEAR] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(trigger_filter), NULL, VERB_MUTATION},
    [VERB__BUFFER_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(buffer_page)},
    [VERB__BUFFER_ORDER] = {ROLE_NODED, FROM(CTLD), NOBODY, TYPE(buffer_order), NULL, VERB_HANDLER_CHECKS},
    [VERB__BUFFER_RESULT] = {ROLE_CTLD, FROM(NODED), NOBODY, TYPE(buffer_result), NULL, VERB_STATEMENT},

    /* Priorities and shares. */
    [VERB__PRIORITY_LIST] = {ROLE_CTLD, FROM(FEDD), ANYONE, TYPE(job_query), TYPE(priority_page), VERB_PAGED},
    [VERB__PRIORITY_WEIGHTS] = {ROLE_CTLD, FROM(FEDD), ANYONE, NULL, TYPE(factors)},
    [VERB__SHARE_LIST] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(share_query), TYPE(share_page), VERB_PAGED},

    /* Allocations. */
    [VERB__ALLOCATION_LIST] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(allocation_query), TYPE(allocation_page)},
    [VERB__ALLOCATION_SHOW] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(admin_query), TYPE(listing_page), VERB_PAGED},
    [VERB__SLICE_REPORT] = {ROLE_DBD, FROM(CTLD), NOBODY, TYPE(slice_reports)},
    [VERB__SLICE_LEASE] = {ROLE_CTLD, FROM(DBD), NOBODY, TYPE(leases)},

    /* History and reports. */
    [VERB__DBD_PING] = {ROLE_DBD, FROM(FEDD), ANYONE, NULL, TYPE(dbd_beacon)},
    [VERB__HISTORY_LIST] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(history_query), TYPE(history_page), VERB_PAGED},
    [VERB__USAGE_LIST] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(usage_query), TYPE(usage_page), VERB_PAGED},

    /* The allocation round. */
    [VERB__REVIEW_FIGURES] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(review_query), TYPE(review)},
    [VERB__REVIEW_SCENARIO] = {ROLE_DBD, FROM(FEDD), REVIEWERS, TYPE(scenario_query), TYPE(scenario)},
    [VERB__IMPORT_BATCH] = {ROLE_DBD, FROM(FEDD), ADMINISTRATORS, TYPE(import_batch), TYPE(import_outcome),
                            VERB_MUTATION},
    [VERB__IMPORT_END] = {ROLE_DBD, FROM(FEDD), ADMINISTRATORS, TYPE(import_end), TYPE(import_progress), VERB_MUTATION},

    /* Administration. dbd checks each record that an edit changes: anyone may choose their own default account. */
    [VERB__ADMIN_SHOW] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(admin_query), TYPE(listing_page), VERB_PAGED},
    [VERB__ADMIN_EDIT] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(admin_edit), TYPE(admin_outcome), VERB_MUTATION},
    [VERB__ADMIN_DUMP] = {ROLE_DBD, FROM(FEDD), REVIEWERS, TYPE(dump_request), TYPE(dump)},
    [VERB__ADMIN_CONFIG] = {ROLE_DBD, FROM(FEDD), ANYONE, NULL, TYPE(settings)},
    [VERB__ADMIN_ROLL] = {ROLE_DBD, FROM(FEDD), OPERATORS, TYPE(roll_request), NULL, VERB_MUTATION},

    /* Configuration for nodes. */
    [VERB__RECONFIGURE_WAIT] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS, NULL, TYPE(reconfigured)},
    [VERB__CONF_GET] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS, TYPE(conf_query), TYPE(conf_files)},
    [VERB__NODE_LOGIN] = {ROLE_FEDD, 0, ROOT, NULL, TYPE(conf_files)},

    /* Controllers and nodes. */
    [VERB__NODE_HELLO] = {ROLE_CTLD, FROM(NODED), NOBODY, TYPE(node_hello), NULL, VERB_STATEMENT},
    [VERB__STEP_LAUNCH] = {ROLE_NODED, FROM(CTLD), NOBODY, TYPE(launch), NULL, VERB_HANDLER_CHECKS},
    [VERB__STEP_LAUNCH_IN_PARTS] = {ROLE_NODED, FROM(CTLD), NOBODY, TYPE(launch), NULL, VERB_HANDLER_CHECKS},
    [VERB__PAYLOAD_GET] = {ROLE_CTLD, FROM(NODED), NOBODY, TYPE(payload_chunk)},
    [VERB__PAYLOAD_CHUNK] = {ROLE_NODED, FROM(CTLD), NOBODY, TYPE(payload_chunk)},
    [VERB__STEP_KILL] = {ROLE_NODED, FROM(CTLD), NOBODY, TYPE(kill)},
    [VERB__STEP_RESULTS] = {ROLE_CTLD, FROM(NODED), NOBODY, TYPE(step_results), NULL, VERB_STATEMENT},
    [VERB__STEP_FORGET] = {ROLE_NODED, FROM(CTLD), NOBODY, TYPE(step_keys)},
    [VERB__STEP_CALL_BACK] = {ROLE_NODED, FROM(CTLD), NOBODY, TYPE(launch)},
    [VERB__NODE_CHECK] = {ROLE_NODED, FROM(CTLD), NOBODY, TYPE(node_check)},
    [VERB__NODE_STOP] = {ROLE_NODED, FROM(CTLD), NOBODY},

    /* Controllers and dbd. */
    [VERB__CLUSTER_BEACON] = {ROLE_EVERYONE, FROM(CTLD), NOBODY, TYPE(cluster_beacon), NULL, VERB_STATEMENT},
    [VERB__DBD_BEACON] = {ROLE_EVERYONE, FROM(DBD), NOBODY, TYPE(dbd_beacon), NULL, VERB_STATEMENT},
    [VERB__FEED_PULL] = {ROLE_CTLD, FROM(DBD), NOBODY, TYPE(feed_pull)},
    [VERB__FEED_BATCH] = {ROLE_DBD, FROM(CTLD), NOBODY, TYPE(feed_batch)},
    [VERB__POLICY_PUT] = {ROLE_CTLD, FROM(DBD), NOBODY, TYPE(policy)},
    [VERB__USAGE_PUT] = {ROLE_CTLD, FROM(DBD), NOBODY, TYPE(usage_counters)},
    [VERB__ADMISSION_CHECK] = {ROLE_CTLD, FROM(DBD), NOBODY, NULL, NULL, VERB_ABOUT_GUEST},

    /* Backups. */
    [VERB__TAKEOVER] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS, TYPE(takeover), NULL, VERB_MUTATION},
    [VERB__STANDBY_HELLO] = {ROLE_CTLD, FROM(CTLD), NOBODY, NULL, NULL, VERB_STATEMENT},
    [VERB__STORE_COPY] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS, NULL, NULL, VERB_HELD},

    /* Leaving. dbd checks the caller against the site. */
    [VERB__SITE_LEAVE] = {ROLE_DBD, FROM(FEDD), ANYONE, TYPE(leave_order), TYPE(leave_outcome), VERB_MUTATION},
    [VERB__TIE_LIST] = {ROLE_CTLD, FROM(FEDD), ADMINISTRATORS, NULL, TYPE(ties)},

    /* Between controllers. */
    [VERB__FED_POST] = {ROLE_CTLD, FROM(CTLD), NOBODY, TYPE(post), NULL, VERB_HANDLER_CHECKS},
    [VERB__FED_OFFERS] = {ROLE_CTLD, FROM(CTLD), NOBODY, TYPE(offers), NULL, VERB_SPONSORED | VERB_HANDLER_CHECKS},
    [VERB__FED_GRANT] = {ROLE_CTLD, FROM(CTLD), NOBODY, TYPE(grant), NULL, VERB_HANDLER_CHECKS},

    /* The bus's own. */
    [VERB__BUS_ECHO] = {ROLE_CTLD, FROM(CTLD), NOBODY, NULL, NULL, VERB_STATEMENT},
    [VERB__BUS_MARK] = {ROLE_EVERYONE, FROM(FEDD) | FROM(CTLD) | FROM(DBD), NOBODY, NULL, NULL, VERB_STATEMENT},
};

const char *role_name(enum role role)
{
    static const char *const names[] = {
        [ROLE_FEDD] = "fedd", [ROLE_CTLD] = "ctld",         [ROLE_NODED] = "noded",
        [ROLE_DBD] = "dbd",   [ROLE_EVERYONE] = "everyone",
    };
    return names[role];
}

const struct verb_rule *verb_rule(Verb verb)
{
    const size_t row = verb;
    return row < G_N_ELEMENTS(rules) && (rules[row].senders || rules[row].people) ? &rules[row] : NULL;
}

const char *verb_name(Verb verb)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(&verb__descriptor, verb);
    return value ? value->name : "UNKNOWN";
}

bool verb_may_pass(const Envelope *envelope, enum role from, enum role to)
{
    const struct verb_rule *rule = verb_rule(envelope->verb);
    const enum role asker = envelope->is_reply ? to : from;
    const enum role server = envelope->is_reply ? from : to;

    return rule && (rule->senders & (1U << asker)) && (rule->server == server || rule->server == ROLE_EVERYONE);
}

bool verb_unpack_body(const Envelope *request, arena *pool, const void **body, GError **err)
{
    const struct verb_rule *rule = verb_rule(request->verb);
    void *unpacked = rule->body ? pb_unpack_lenient(pool, rule->body, request->body, err) : NULL;

    *body = unpacked;
    if (rule->body && !unpacked)
        return false;
    if (!(rule->flags & VERB_STATEMENT))
        return envelope_check_known(request, rule->flags & VERB_HANDLER_CHECKS ? NULL : unpacked, err);
    if (unpacked)
        pb_drop_unknown(unpacked);
    return !unpacked || pb_check_known(unpacked, err) || envelope_name_sender(request, err);
}

static const char *least_privilege(unsigned people)
{
    if (people & PRIVILEGE_COORDINATOR)
        return "a coordinator or an operator";
    if (people & PRIVILEGE_REVIEWER)
        return "a reviewer or an operator";
    return people & PRIVILEGE_OPERATOR ? "an operator" : "an administrator";
}

static unsigned bits_of(const struct privileges *person)
{
    static const unsigned by_level[] = {
        [ADMIN_LEVEL__REVIEWER] = PRIVILEGE_REVIEWER,
        [ADMIN_LEVEL__OPERATOR] = PRIVILEGE_OPERATOR,
        [ADMIN_LEVEL__ADMINISTRATOR] = PRIVILEGE_ADMINISTRATOR,
    };
    const size_t level = person->level;

    return PRIVILEGE_USER | (level < G_N_ELEMENTS(by_level) ? by_level[level] : 0) |
           (privileges_is_coordinator(person) ? PRIVILEGE_COORDINATOR : 0);
}

bool verb_permits(const Envelope *request, const struct privileges *person, GError **err)
{
    const struct verb_rule *rule = verb_rule(request->verb);

    if (!rule || !rule->people)
        return error_set(err, ERR__DENIED, "%s is not a request that a user can make", verb_name(request->verb));
    if (rule->people & bits_of(person))
        return true;
    return error_set(err, ERR__DENIED, "user \"%s\" is not %s", person->user, least_privilege(rule->people));
}
