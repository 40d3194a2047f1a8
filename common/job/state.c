/* Naming and parsing job states. */
#include "common/job/state.h"

#include "common/text/abbreviation.h"
#include "common/text/list.h"
#include "common/text/suggestion.h"

static const struct {
    const char *name;
    const char *code;
} names[] = {
    [JOB_STATE__PENDING] = {"PENDING", "PD"},     [JOB_STATE__RUNNING] = {"RUNNING", "R"},
    [JOB_STATE__SUSPENDED] = {"SUSPENDED", "S"},  [JOB_STATE__COMPLETED] = {"COMPLETED", "CD"},
    [JOB_STATE__CANCELLED] = {"CANCELLED", "CA"}, [JOB_STATE__FAILED] = {"FAILED", "F"},
    [JOB_STATE__TIMEOUT] = {"TIMEOUT", "TO"},     [JOB_STATE__NODE_FAIL] = {"NODE_FAIL", "NF"},
    [JOB_STATE__PREEMPTED] = {"PREEMPTED", "PR"}, [JOB_STATE__BOOT_FAIL] = {"BOOT_FAIL", "BF"},
    [JOB_STATE__DEADLINE] = {"DEADLINE", "DL"},   [JOB_STATE__OUT_OF_MEMORY] = {"OUT_OF_MEMORY", "OOM"},
    [JOB_STATE__REQUEUED] = {"REQUEUED", "RQ"},   [JOB_STATE__COMPLETING] = {"COMPLETING", "CG"},
};

static const char states_of_slurm_alone[] = "CONFIGURING,CF,RESIZING,RS,RESV_DEL_HOLD,RD,REQUEUE_FED,RF,REQUEUE_HOLD,"
                                            "RH,REVOKED,RV,SIGNALING,SI,SPECIAL_EXIT,SE,STAGE_OUT,SO,STOPPED,ST";

const char *job_state_name(JobState state)
{
    return (size_t)state < G_N_ELEMENTS(names) ? names[state].name : "UNKNOWN";
}

const char *job_state_code(JobState state)
{
    return (size_t)state < G_N_ELEMENTS(names) ? names[state].code : "?";
}

const char *job_state_names(arena *pool)
{
    return KEYWORD_LIST(names, "", pool);
}

bool job_state_is_final(JobState state)
{
    return state > JOB_STATE__SUSPENDED && state < JOB_STATE__COMPLETING;
}

uint64_t job_end_badness(JobState state, uint32_t exit_code, uint32_t signal)
{
    return (uint64_t)exit_code << 32 | signal << 1 | (state != JOB_STATE__COMPLETED);
}

bool job_state_parse(const char *text, JobState *state, GError **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(text, names[i].name) == 0 || g_ascii_strcasecmp(text, names[i].code) == 0) {
            *state = (JobState)i;
            return true;
        }
    }
    g_autoptr(arena) pool = arena_new();

    error_set(err, ERR__BAD_INPUT, "Invalid job state specified: \"%s\"", text);
    return suggest(err, text, job_state_names(pool));
}

bool job_states_parse(const char *list, unsigned *states, GError **err)
{
    g_autoptr(GPtrArray) words = list_split(list);

    for (guint i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        JobState state = JOB_STATE__PENDING;

        if (g_ascii_strcasecmp(word, "all") == 0)
            *states |= JOB_STATES_ALL;
        else if (list_contains_any_case(states_of_slurm_alone, word))
            continue;
        else if (job_state_parse(word, &state, err))
            *states |= JOB_STATE_BIT(state);
        else
            return false;
    }
    return true;
}

bool job_states_name_special_exit(const char *list)
{
    return list_contains_any_case(list, "SPECIAL_EXIT") || list_contains_any_case(list, "SE");
}

static bool is_special_exit(const JobView *job)
{
    return job->state == JOB_STATE__PENDING && job->special_exit;
}

const char *job_view_state_name(const JobView *job)
{
    return is_special_exit(job) ? "SPECIAL_EXIT" : job_state_name(job->state);
}

const char *job_view_state_code(const JobView *job)
{
    return is_special_exit(job) ? "SE" : job_state_code(job->state);
}
