/* The text formats: what each accepts, what it refuses, and that folding undoes expanding. */
#include "tests/unit/unit.h"

#include <time.h>

#include "common/text/duration.h"
#include "common/text/hostlist.h"
#include "common/text/indexset.h"
#include "common/text/lines.h"
#include "common/text/list.h"
#include "common/text/printable.h"
#include "common/text/size.h"
#include "common/text/suggestion.h"
#include "common/text/timestamp.h"

#define REFUSED "refused"
#define SEED 20260101
#define ROUNDS 300

/* Sunday 2026-03-15 10:20:30 UTC */
#define NOW 1773570030

struct example {
    const char *input;
    const char *output;
};

/* convert returns NULL for input that it refuses. */
static void check(char *(*convert)(const char *input), const struct example *examples)
{
    for (const struct example *example = examples; example->input; example++) {
        g_autofree char *output = convert(example->input);

        if (!g_str_equal(output ? output : REFUSED, example->output))
            fail_msg("\"%s\" gives \"%s\", not \"%s\"", example->input, output ? output : REFUSED, example->output);
    }
}

#define CHECK(convert, ...) check(convert, (const struct example[]){__VA_ARGS__, {0}})

static void use_zone(const char *zone)
{
    g_setenv("TZ", zone, true);
    tzset();
}

static char *expanded(const char *text)
{
    g_autoptr(GPtrArray) names = hostlist_expand(text, NULL);

    return names ? list_join(names) : NULL;
}

static char *folded(const char *text)
{
    g_autoptr(GPtrArray) names = list_split(text);

    return hostlist_fold(names);
}

static char *folded_sorted(const char *text)
{
    g_autoptr(GPtrArray) names = list_split(text);

    return hostlist_fold_sorted(names);
}

TEST(host_lists_expand_in_every_dimension_and_keep_their_padding)
{
    CHECK(expanded, {"r[1-2]n[01-02],login", "r1n01,r1n02,r2n01,r2n02,login"}, {"n[9-10,008]", "n9,n10,n008"},
          {"n[1-2]-ib", "n1-ib,n2-ib"}, {" a b,,c\n", "a,b,c"}, {"", ""});
}

TEST(malformed_and_huge_host_lists_are_refused)
{
    CHECK(expanded, {"n[1-", REFUSED}, {"n[3-1]", REFUSED}, {"n[]", REFUSED}, {"n1]", REFUSED}, {"n[[1]]", REFUSED},
          {"n[a]", REFUSED}, {"n[1-999999999999]", REFUSED}, {"n[0-18446744073709551615]", REFUSED},
          {"a[1-1000]b[1-1000]", REFUSED});
}

TEST(names_fold_in_their_own_order_or_sorted)
{
    CHECK(folded, {"n1,n2,n3,n5,m09,m10", "n[1-3,5],m[09-10]"}, {"n3,n1,n2", "n[3,1-2]"}, {"n9,n10", "n[9-10]"},
          {"n1,n02", "n[1,02]"}, {"n099,n100", "n[099-100]"}, {"login,n1", "login,n1"});
    CHECK(folded_sorted, {"n10,n9,n1,m2", "m2,n[1,9-10]"}, {"r10n1,r2n2,r2n1", "r2n[1-2],r10n1"});
}

TEST(expanding_undoes_folding)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

        for (int number = g_rand_int_range(random, 0, 100); names->len < 20; number += g_rand_int_range(random, 0, 3))
            g_ptr_array_add(names, g_strdup_printf("%s%0*d", g_rand_int_range(random, 0, 8) ? "n" : "r1n",
                                                   g_rand_int_range(random, 1, 4), number));

        g_autofree char *plain = list_join(names);
        g_autofree char *text = hostlist_fold(names);
        CHECK(expanded, {text, plain});
    }
}

static char *as_time_limit(const char *text)
{
    uint32_t minutes = 0;

    return duration_parse_minutes(text, &minutes, NULL) ? duration_format_minutes(minutes, DURATION_FULL) : NULL;
}

static char *as_elapsed(const char *text)
{
    uint32_t seconds = 0;

    return duration_parse_seconds(text, &seconds, NULL) ? duration_format(seconds, DURATION_SHORT) : NULL;
}

TEST(time_limits_take_all_six_spellings_and_round_up)
{
    CHECK(as_time_limit, {"90", "01:30:00"}, {"1:01", "00:02:00"}, {"25:00:00", "1-01:00:00"}, {"2-3", "2-03:00:00"},
          {"2-3:4", "2-03:04:00"}, {"2-3:4:5", "2-03:05:00"}, {"infinite", "UNLIMITED"}, {"-1", "UNLIMITED"},
          {"", REFUSED}, {"1h", REFUSED}, {"1:2:3:4", REFUSED}, {"1:", REFUSED}, {"-5", REFUSED},
          {"4294967295", REFUSED}, {"99999999999999999999", REFUSED});
    CHECK(as_elapsed, {"0:05", "0:05"}, {"30", "30:00"}, {"120", "2:00:00"}, {"1-0", "1-00:00:00"});
}

static char *as_size(const char *text)
{
    uint64_t megabytes = 0;

    return size_parse_megabytes(text, &megabytes, NULL) ? size_format_megabytes(megabytes) : NULL;
}

TEST(sizes_are_megabytes_unless_they_say_otherwise)
{
    CHECK(as_size, {"4000", "4000M"}, {"4096", "4G"}, {"2gb", "2G"}, {"1.5G", "1536M"}, {"1k", "1M"}, {"1T", "1T"},
          {"0", "0"}, {"", REFUSED}, {"G", REFUSED}, {"-1", REFUSED}, {"4X", REFUSED}, {"1e3", REFUSED},
          {"99999999999999999999P", REFUSED});
}

static char *as_percentage(const char *text)
{
    uint32_t value = 0;

    return number_parse_u32(text, 1, 100, &value, NULL) ? g_strdup_printf("%u", value) : NULL;
}

static char *as_decimal(const char *text)
{
    double value = 0;

    return number_parse_decimal(text, 0, 10, &value, NULL) ? g_strdup_printf("%g", value) : NULL;
}

TEST(a_number_is_the_whole_text_and_in_range)
{
    CHECK(as_percentage, {"010", "10"}, {"0", REFUSED}, {"101", REFUSED}, {"-1", REFUSED}, {" 1", REFUSED},
          {"1x", REFUSED}, {"", REFUSED}, {"4294967297", REFUSED});
    CHECK(as_decimal, {".25", "0.25"}, {"2e-1", "0.2"}, {"nan", REFUSED}, {"0x1", REFUSED}, {"1e999", REFUSED});
}

static char *as_time(const char *text, enum timestamp_direction direction)
{
    int64_t when = 0;

    return timestamp_parse(text, NOW, direction, &when, NULL) ? timestamp_format_standard(when) : NULL;
}

static char *as_begin_time(const char *text)
{
    return as_time(text, TIMESTAMP_FUTURE);
}

static char *as_report_time(const char *text)
{
    return as_time(text, TIMESTAMP_PAST);
}

TEST(dates_take_each_of_slurms_spellings)
{
    use_zone("UTC");
    CHECK(as_report_time, {"2026-01-02T03:04:05", "2026-01-02T03:04:05"}, {"2026-01-02", "2026-01-02T00:00:00"},
          {"2026-01-02 03:04", "2026-01-02T03:04:00"}, {"010225", "2025-01-02T00:00:00"},
          {"0102", "2026-01-02T00:00:00"}, {"0102-03:04", "2026-01-02T03:04:00"}, {"1.2.25", "2025-01-02T00:00:00"},
          {"01/02/25-13:30", "2025-01-02T13:30:00"}, {"4:30PM", "2026-03-15T16:30:00"},
          {"12:15 am", "2026-03-15T00:15:00"}, {"now", "2026-03-15T10:20:30"}, {"now+30", "2026-03-15T10:21:00"},
          {"NOW-2days", "2026-03-13T10:20:30"}, {"now+1hour", "2026-03-15T11:20:30"}, {"today", "2026-03-15T00:00:00"},
          {"tomorrow", "2026-03-16T00:00:00"}, {"teatime", "2026-03-15T16:00:00"});
}

TEST(an_unsaid_day_lies_ahead_for_jobs_and_behind_for_reports)
{
    use_zone("UTC");
    CHECK(as_begin_time, {"08:00", "2026-03-16T08:00:00"}, {"noon", "2026-03-15T12:00:00"},
          {"midnight", "2026-03-16T00:00:00"}, {"01/15", "2027-01-15T00:00:00"}, {"03/15", "2026-03-15T00:00:00"});
    CHECK(as_report_time, {"08:00", "2026-03-15T08:00:00"}, {"midnight", "2026-03-15T00:00:00"},
          {"12/24", "2025-12-24T00:00:00"});
}

TEST(impossible_dates_are_refused)
{
    CHECK(as_report_time, {"2026-02-30", REFUSED}, {"2026-13-01", REFUSED}, {"25:00", REFUSED}, {"10:61", REFUSED},
          {"now+", REFUSED}, {"now+1year", REFUSED}, {"soon", REFUSED}, {"", REFUSED}, {"7", REFUSED},
          {"2026-01-02x", REFUSED}, {"now+99999999999999999weeks", REFUSED});
}

static char *now_in_format(const char *format)
{
    g_setenv("SLURM_TIME_FORMAT", format, true);
    return timestamp_format(NOW, NOW + 86400);
}

TEST(times_follow_the_zone_and_the_chosen_format)
{
    int64_t when = 0;

    use_zone("EST5EDT,M3.2.0,M11.1.0");
    assert_true(timestamp_parse("2026-03-15T06:20:30", 0, TIMESTAMP_PAST, &when, NULL));
    assert_int_equal(when, NOW);
    CHECK(now_in_format, {"standard", "2026-03-15T06:20:30"}, {"relative", "Ystday 06:20"}, {"%s", "1773570030"});
}

static char *as_index_set(const char *text)
{
    g_autoptr(bitmap) set = indexset_parse(text, 1001, NULL);

    return set ? indexset_fold(set) : NULL;
}

TEST(index_sets_fold_as_in_slurm)
{
    CHECK(as_index_set, {"1-7:3,9", "1,4,7,9"}, {"1-17:3", "1-16:3"}, {"0-100:25", "0,25,50,75,100"},
          {"0-10:2", "0,2,4,6,8,10"}, {"3,1,2,2", "1-3"}, {"0,1000", "0,1000"}, {"1001", REFUSED}, {"5-1", REFUSED},
          {"1-5:0", REFUSED}, {"1,", REFUSED}, {"", REFUSED}, {"1%2", REFUSED});
}

TEST(bitmaps_of_different_sizes_combine_as_sets)
{
    g_autoptr(bitmap) small = bitmap_new(65);
    g_autoptr(bitmap) large = indexset_parse("1,64,65,200", 1001, NULL);

    bitmap_or(small, large);
    assert_int_equal(bitmap_count(small), 2);
    assert_true(bitmap_is_subset(small, large) && !bitmap_is_subset(large, small));
    bitmap_set_all(small);
    assert_int_equal(bitmap_last(small), 64);
    bitmap_andnot(large, small);
    assert_int_equal(bitmap_next(large, 0), 65);
    assert_false(bitmap_intersects(small, large));
    bitmap_and(large, small);
    assert_true(bitmap_is_empty(large));
}

static char *cleaned(const char *text)
{
    return lines_clean(g_strdup(text));
}

TEST(a_file_saved_on_windows_reads_as_a_clean_one)
{
    CHECK(cleaned, {"\xEF\xBB\xBFone\r\n\r\ntwo\r", "one\n\ntwo"}, {"a\rb\n", "a\rb\n"});
}

TEST(an_endless_file_is_refused)
{
    g_autoptr(GError) err = NULL;

    assert_null(lines_read_file("/proc/self/maps", 10, &err));
    assert_int_equal(error_code(err), ERR__TOO_LARGE);
    assert_null(lines_read_file("/dev/zero", 1 << 20, NULL));
}

TEST(lists_match_whole_items)
{
    g_autofree char *value = list_value("bf_window_x=1, BF_WINDOW=60", "bf_window");

    assert_true(list_contains("gpu, knl ,x", "knl"));
    assert_false(list_contains("gpu,knl", "kn") || list_contains("gpu", "GPU") || list_contains(NULL, "gpu"));
    assert_true(list_contains_any_case("gpu", "GPU"));
    assert_string_equal(value, "60");
}

TEST(control_characters_cannot_reach_a_terminal)
{
    CHECK(printable_copy, {"a\033[2J\nb", "a?[2J?b"}, {"na\xC3\xAFve", "na\xC3\xAFve"}, {"\xC2\x9B\xFFz", "??z"});
}

static char *suggested(const char *typed)
{
    g_autoptr(GError) err = g_error_new_literal(error_domain(), ERR__BAD_INPUT, "no");

    suggest(&err, typed, "gpu,gpus,ab,batch,--time,interactive,Elapsed");
    return g_strdup(err->message);
}

#define MEANT(name) "no; did you mean \"" name "\"?"

TEST(a_suggestion_is_the_nearest_name_within_a_slip_for_each_three_letters)
{
    CHECK(suggested, {"btach", MEANT("batch")}, {"bach", MEANT("batch")}, {"bxtxh", "no"}, {"gpusx", MEANT("gpus")},
          {"elapsed", MEANT("Elapsed")}, {"intreactvie", MEANT("interactive")}, {"ac", "no"}, {"AB", MEANT("ab")},
          {"--tmie", MEANT("--time")}, {"--txxe", "no"}, {"gpu", "no"}, {"", "no"},
          {"batchbatchbatchbatchbatchbatchbatchbatchbatchbatchbatchbatchbatchbatch", "no"});
}

TEST(a_time_is_written_in_the_zone_that_is_given)
{
    g_autoptr(GTimeZone) oslo = g_time_zone_new_identifier("Europe/Oslo");
    g_autofree char *summer = timestamp_format_in_zone(oslo, 1719835200),
                    *utc = timestamp_format_in_zone(NULL, 1719835200);
    assert_string_equal(summer, "2024-07-01T14:00:00");
    assert_string_equal(utc, "2024-07-01T12:00:00");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_is_written_in_the_zone_that_is_given),
        cmocka_unit_test(host_lists_expand_in_every_dimension_and_keep_their_padding),
        cmocka_unit_test(malformed_and_huge_host_lists_are_refused),
        cmocka_unit_test(names_fold_in_their_own_order_or_sorted),
        cmocka_unit_test(expanding_undoes_folding),
        cmocka_unit_test(time_limits_take_all_six_spellings_and_round_up),
        cmocka_unit_test(sizes_are_megabytes_unless_they_say_otherwise),
        cmocka_unit_test(a_number_is_the_whole_text_and_in_range),
        cmocka_unit_test(dates_take_each_of_slurms_spellings),
        cmocka_unit_test(an_unsaid_day_lies_ahead_for_jobs_and_behind_for_reports),
        cmocka_unit_test(impossible_dates_are_refused),
        cmocka_unit_test(times_follow_the_zone_and_the_chosen_format),
        cmocka_unit_test(index_sets_fold_as_in_slurm),
        cmocka_unit_test(bitmaps_of_different_sizes_combine_as_sets),
        cmocka_unit_test(a_file_saved_on_windows_reads_as_a_clean_one),
        cmocka_unit_test(an_endless_file_is_refused),
        cmocka_unit_test(lists_match_whole_items),
        cmocka_unit_test(a_suggestion_is_the_nearest_name_within_a_slip_for_each_three_letters),
        cmocka_unit_test(control_characters_cannot_reach_a_terminal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
