/* Writing scdoc, the markup from which the manual pages are made. */
#pragma once

#include <glib.h>

/* Appends text so that it stays text, within a line. */
void markup_text(GString *page, const char *text);

/* Likewise, but `code` becomes bold, and a link its words. */
void markup_markdown(GString *page, const char *text);

/* "--chdir=DIR", "show job [IDS]": what is typed as it stands in bold, and what stands for something in italics. */
void markup_usage(GString *page, const char *usage);

/* A paragraph for an item of a list: its usage, and indented beneath that, its help in Markdown. */
void markup_entry(GString *page, const char *usage, const char *help);
