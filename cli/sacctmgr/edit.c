/* add, modify, delete, credit, transfer, load and roll. Unless told not to ask, it gets the plan, asks, and then sends
 * the edit again with the plan's digest, so that dbd keeps nothing open meanwhile. */
#include <stdio.h>
#include <time.h>

#include "cli/sacctmgr/session.h"
#include "cli/spreadsheet/grants.h"
#include "common/base/limits.h"
#include "common/text/lines.h"
#include "common/text/number.h"
#include "common/text/printable.h"
#include "common/text/timestamp.h"

enum {
    MAX_FILE_BYTES = MAX_MESSAGE_BYTES - (1 << 16)
};

/* Scripts look for these on standard output. */
static const char *const nothing_done[] = {
    [ADMIN_EDIT__ACTION__ADD] = " Nothing new added.",
    [ADMIN_EDIT__ACTION__MODIFY] = " Nothing modified",
    [ADMIN_EDIT__ACTION__DELETE] = " Nothing deleted",
};

static bool is_confirmed(void)
{
    g_autofree char *answer = NULL;
    size_t size = 0;

    fputs("Would you like to commit changes?\n(N/y): ", stdout);
    fflush(stdout);
    return getline(&answer, &size, stdin) > 0 && keyword_matches(g_strstrip(answer), "yes");
}

static const AdminOutcome *send_edit(const struct sacctmgr *session, const AdminEdit *edit, GError **err)
{
    return client_call(session->link, session->pool, (struct call){VERB__ADMIN_EDIT, .request = edit}, err);
}

static bool carry_out(const struct sacctmgr *session, AdminEdit *edit, GError **err)
{
    PB_SET(edit, plan_only, !session->immediate);

    const AdminOutcome *outcome = send_edit(session, edit, err);
    if (!outcome)
        return false;
    if (!outcome->report) {
        puts(nothing_done[edit->action]);
        return false;
    }
    const bool asks = edit->plan_only && outcome->has_plan_digest;
    if (asks || !session->quiet)
        fputs(outcome->report, stdout);
    if (!asks)
        return true;
    if (!is_confirmed()) {
        puts(" Changes Discarded");
        return true;
    }
    edit->plan_only = false;
    PB_SET(edit, agreed_plan, outcome->plan_digest);
    return send_edit(session, edit, err) != NULL;
}

bool sacctmgr_is_about_hours(const char *entity)
{
    return keyword_matches(entity, "al*locations|cr*edits");
}

bool sacctmgr_read_date(const struct sacctmgr *session, Term *term, GError **err)
{
    int64_t when;

    if (!term->value || !keyword_matches(term->name, "S*tartTime|E*ndTime") || !*term->value ||
        number_means_unlimited(term->value))
        return true;
    if (!timestamp_parse(term->value, time(NULL), TIMESTAMP_FUTURE, &when, err))
        return error_prefix(err, "bad %s", term->name);
    term->value = arena_printf(session->pool, "%" G_GINT64_FORMAT, when);
    return true;
}

static bool edit_entity(const struct sacctmgr *session, AdminEdit__Action action, char **words, GError **err)
{
    AdminEdit *edit = PB_NEW(session->pool, admin_edit);
    bool follows_set = false;

    if (!*words)
        return error_set(err, ERR__BAD_INPUT, "name an entity, such as account or user: see sacctmgr --help");
    edit->action = action;
    edit->entity = *words;
    for (char **word = words + 1; *word; word++) {
        Term *term = sacctmgr_term(session, *word);

        if (sacctmgr_is_about_hours(edit->entity) && !sacctmgr_read_date(session, term, err))
            return false;
        if (sacctmgr_is(*word, "where") || sacctmgr_is(*word, "set"))
            follows_set = sacctmgr_is(*word, "set");
        else if (follows_set)
            PB_ADD(session->pool, edit, settings, term);
        else
            PB_ADD(session->pool, edit, conditions, term);
    }
    return carry_out(session, edit, err);
}

bool sacctmgr_add(struct sacctmgr *session, char **words, GError **err)
{
    return edit_entity(session, ADMIN_EDIT__ACTION__ADD, words, err);
}

bool sacctmgr_modify(struct sacctmgr *session, char **words, GError **err)
{
    return edit_entity(session, ADMIN_EDIT__ACTION__MODIFY, words, err);
}

bool sacctmgr_delete(struct sacctmgr *session, char **words, GError **err)
{
    return edit_entity(session, ADMIN_EDIT__ACTION__DELETE, words, err);
}

static bool move_hours(const struct sacctmgr *session, AdminEdit__Action action, char **words, GError **err)
{
    AdminEdit *edit = PB_NEW(session->pool, admin_edit);

    if (!*words || !keyword_matches(*words, "al*locations"))
        return error_set(err, ERR__BAD_INPUT,
                         "only an allocation has hours to credit or transfer: see sacctmgr --help");
    edit->action = action;
    for (char **word = words + 1; *word; word++)
        PB_ADD(session->pool, edit, conditions, sacctmgr_term(session, *word));
    return carry_out(session, edit, err);
}

bool sacctmgr_credit(struct sacctmgr *session, char **words, GError **err)
{
    return move_hours(session, ADMIN_EDIT__ACTION__CREDIT, words, err);
}

bool sacctmgr_transfer(struct sacctmgr *session, char **words, GError **err)
{
    return move_hours(session, ADMIN_EDIT__ACTION__TRANSFER, words, err);
}

/* A spreadsheet is read here, since its dates are in the user's time zone. */
static bool attach_file(const struct sacctmgr *session, AdminEdit *edit, const char *text, GError **err)
{
    const char *unused;

    if (!grants_are_in(edit->file_name, text)) {
        edit->file_text = text;
        return true;
    }
    if (!grants_read(edit, text, session->pool, &unused, err))
        return false;
    if (unused && !session->quiet)
        printf(" Columns that are not used: %s\n", (char *)arena_adopt(session->pool, printable_copy(unused)));
    return true;
}

bool sacctmgr_load(struct sacctmgr *session, char **words, GError **err)
{
    AdminEdit *edit = PB_NEW(session->pool, admin_edit);

    edit->action = ADMIN_EDIT__ACTION__LOAD;
    for (char **word = words; *word; word++) {
        Term *term = sacctmgr_term(session, *word);

        if (!edit->file_name && (term->value ? keyword_matches(term->name, "File") : !sacctmgr_is(*word, "clean")))
            edit->file_name = term->value ? term->value : term->name;
        else
            PB_ADD(session->pool, edit, conditions, term);
    }
    if (!edit->file_name)
        return error_set(err, ERR__BAD_INPUT, "name the file to load: sacctmgr load file=FILE");

    g_autofree char *text = lines_read_file(edit->file_name, MAX_FILE_BYTES, err);
    return text && attach_file(session, edit, text, err) && carry_out(session, edit, err);
}

/* Slurm's END is only checked: all totals from START on are rebuilt, since later ones build on earlier. */
bool sacctmgr_roll(struct sacctmgr *session, char **words, GError **err)
{
    RollRequest span = ROLL_REQUEST__INIT;
    int64_t times[2] = {0};

    for (size_t i = 0; words[i]; i++) {
        if (i == G_N_ELEMENTS(times))
            return error_set(err, ERR__BAD_INPUT, "roll takes a start and an end, not \"%s\" as well", words[i]);
        if (!timestamp_parse(words[i], time(NULL), TIMESTAMP_PAST, &times[i], err))
            return false;
    }
    PB_SET(&span, start_time, times[0]);
    if (!client_call(session->link, session->pool, (struct call){VERB__ADMIN_ROLL, .request = &span}, err))
        return false;
    if (!session->quiet)
        puts("SUCCESS");
    return true;
}
