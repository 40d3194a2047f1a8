/* Who a caller is, and whose a job is, by the map of people in the policy. */
#pragma once

#include "cluster/base/state.h"
#include "common/policy/naming.h"

/* Notes the person in a caller that has just arrived, with a string in pool. The caller may be NULL. */
void identity_note(const struct core *core, Caller *caller, arena *pool);

/* The person who has a login at this site. Interned. */
const char *identity_of_login(const struct core *core, const char *login);

/* Who a person of another dbd's map is now. before may be NULL. Interned. */
const char *identity_carry_over(const struct core *core, const people *before, const char *person, arena *pool);

/* Good until the next policy. */
struct naming identity_naming(const struct core *core, const Caller *caller, arena *pool);

/* Fails if an offer's origin speaks for a person who has no login at its site. */
bool identity_check_submitter(const struct core *core, const Caller *caller, GError **err);

/* A job belongs to whoever the login that submitted it is now, though the person of that day goes on paying. These
 * bring one owner, or all of them, up to date with the map. One whose site has left stays who they were. */
void identity_review_owner(const struct core *core, const Caller *owner);
void identity_review_owners(const struct core *core);
