#include "federation/protocol/claim.h"

#include "common/job/state.h"

static bool says_ended(const RunReport *report)
{
    return report && job_state_is_final(report->components[0]->state);
}

enum claim_news claim_classify_report(const ClaimRecord *claim, const char *sender, const RunReport *report)
{
    if (!claim || claim->token != report->token || !g_str_equal(claim->holder, sender))
        return CLAIM_DISOWNED;
    if (says_ended(claim->report))
        return CLAIM_OLD_NEWS;
    /* A holder that no longer knows of a run that it once reported has lost its store. */
    if (report->n_components == 0)
        return claim->report ? CLAIM_ENDED_FOR_NOW : CLAIM_UNUSED;
    if (claim->report && report->sequence <= claim->report->sequence)
        return CLAIM_OLD_NEWS;
    if (!says_ended(report))
        return CLAIM_RUNNING;
    return report->requeue ? CLAIM_ENDED_FOR_NOW : CLAIM_ENDED;
}

enum claim_reminder claim_reminder(const ClaimRecord *claim)
{
    if (says_ended(claim->report))
        return CLAIM_NEEDS_NOTHING;
    if (claim->recalled)
        return CLAIM_NEEDS_RECALL;
    return claim->report ? CLAIM_NEEDS_NOTHING : CLAIM_NEEDS_GRANT;
}
