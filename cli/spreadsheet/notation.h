/* Numbers and dates as spreadsheets write them. "1,250" and "01/04/2027" can each be read in two ways. So all of a
 * file's cells are looked at first, and those that can be read in only one way show which notation the file uses. A
 * cell that is still ambiguous is refused, never guessed at. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* Sets of what has been seen. Start with {0}. */
struct notation {
    unsigned decimal_marks;
    unsigned date_orders;
};

/* Either takes NULL. */
void notation_note_number(struct notation *notation, const char *text);
void notation_note_date(struct notation *notation, const char *text);

/* After the cells: where they show nothing, a file with commas between its cells has a point in its numbers. */
void notation_note_delimiter(struct notation *notation, char delimiter);

/* Thousands may be grouped by commas, points, blanks or apostrophes. */
bool notation_read_number(const struct notation *notation, const char *text, double *value, GError **err);

/* The day's first moment in the local time zone, unless a time of day follows. */
bool notation_read_date(const struct notation *notation, const char *text, int64_t *when, GError **err);
