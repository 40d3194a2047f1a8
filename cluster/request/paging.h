/* Lists jobs a page at a time, so that other requests never wait long behind a listing. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/request/filter.h"

/* A filler asks before it makes each row, and has the row counted afterwards. */
struct pager;
bool pager_wants_row(struct pager *pager);
void pager_count_row(struct pager *pager, const void *row);

/* Adds the match's rows to the page, in request->pool. */
typedef void page_filler(struct core *core, struct request *request, const struct match *match, struct pager *pager,
                         void *page);

/* Answers a request whose body is a JobQuery with the next page of what the caller may see. */
bool page_jobs(struct core *core, struct request *request, page_filler *fill, void *page, GError **err);
