/* A committee's spreadsheet, as people save it. */
#include "cli/spreadsheet/grants.h"
#include "common/text/lines.h"
#include "tests/unit/unit.h"

#define MEANING "phys 1200 25000.5 1806537600 phys-2027-04;chem 3;"

/* Each grant in a few words, or the error. */
static const char *meaning_of(const char *text, arena *pool)
{
    AdminEdit *edit = PB_NEW(pool, admin_edit);
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GError) err = NULL;
    const char *unused;

    g_setenv("TZ", "UTC", true);
    edit->file_name = "s.csv";
    if (!grants_read(edit, lines_clean(arena_strdup(pool, text)), pool, &unused, &err))
        return arena_strdup(pool, err->message);
    for (size_t i = 0; i < edit->n_grants; i++) {
        const GrantRow *grant = edit->grants[i];

        g_string_append_printf(words, "%s %s", grant->account, grant->shares);
        if (grant->allocation)
            g_string_append_printf(words, " %g %" G_GINT64_FORMAT " %s", grant->hours, grant->start_time,
                                   grant->allocation);
        g_string_append_c(words, ';');
    }
    return arena_strdup(pool, words->str);
}

static void every_way_of_saving_it_means_the_same(void **state G_GNUC_UNUSED)
{
    static const char *const files[] = {
        "account,shares,hours,start\nphys,1200,25000.5,2027-04-01\nchem,3,,\n",
        "\xEF\xBB\xBF"
        "ACCOUNT,Shares,Hours,Start Date\r\nphys,\"1,200\",\"25,000.5\",2027/4/1\r\nchem,3\r\n",
        "Grants; spring, 2027\n;;\nProject;Fairshare;Core hours "
        "(2027);From\n\nphys;1.200;25.000,5;1.4.2027\n;;;\nchem;3;;",
        "account\tshares\thours\tstart\nphys\t1 200\t25\xC2\xA0"
        "000,5\t1 Apr 2027\nchem\t3\n",
        ",Notes,start,hours,shares,account\n,\"a \"\"big\"\",\none\",\"April 1, 2027\",2.50005E+04,1'200, phys "
        "\n,,,,3.0,chem\n",
        "account,shares,hours,start,end\rphys,1200,25000.5,04/01/2027 00:00,12/31/2027\rchem,3\r",
    };
    g_autoptr(arena) pool = arena_new();

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        assert_string_equal(meaning_of(files[i], pool), MEANING);
}

static void what_is_ambiguous_or_wrong_is_named(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *file;
        const char *error;
    } cases[] = {
        {"account;hours\nphys;1,250\n", "s.csv:2: Hours: \"1,250\" could mean 1250 or 1.25"},
        {"account;hours\na;1.5\nb;1,5\nc;1.250\n", "s.csv:4: Hours: \"1.250\" could mean 1.25 or 1250"},
        {"account,hours,end\nphys,1,01/04/2027\n",
         "s.csv:2: End: \"01/04/2027\" could have the day or the month first"},
        {"account,hours,end\nphys,1,2027-02-30\n", "s.csv:2: End: \"2027-02-30\" is not a date"},
        {"account,hours\nphys,25,000\n", "s.csv:2: \"000\" is under no heading"},
        {"account,hours\nphys,-5\n", "s.csv:2: Hours: \"-5\" is not a number of 0 or more"},
        {"account,shares\nphys,2.5\n", "s.csv:2: Shares: \"2.5\" is not a whole number"},
        {"account,shares\nphys,1\n\nPhys,2\n", "s.csv:4: account \"Phys\" has 2 shares here, and 1 on line 2"},
        {"account,hours\nphys,1\nphys,2\n", "s.csv:3: allocation \"phys\" is on line 2 too"},
        {"account,shares\nphys,1\n,1\n", "s.csv:3: the row has no account"},
        {"account,shares,fairshare\n", "s.csv:1: two columns give the Shares"},
        {"account,shares\n\"phys,1\n", "s.csv:2: a quotation mark is never closed"},
        {"phys,1\n", "s.csv has no header row"},
    };
    g_autoptr(arena) pool = arena_new();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *start = g_strndup(meaning_of(cases[i].file, pool), strlen(cases[i].error));

        assert_string_equal(start, cases[i].error);
    }
}

static void a_dump_is_not_taken_for_a_spreadsheet(void **state G_GNUC_UNUSED)
{
    assert_false(grants_are_in("alpha.cfg", "Cluster - 'alpha'\nAccount - 'phys':Fairshare=2:QOS='a,b'\n"));
    assert_true(grants_are_in("next.txt", "Account\tShares\nphys\t2\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_it_means_the_same),
        cmocka_unit_test(what_is_ambiguous_or_wrong_is_named),
        cmocka_unit_test(a_dump_is_not_taken_for_a_spreadsheet),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
