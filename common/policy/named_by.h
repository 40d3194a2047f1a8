/* A change may reach another dbd than the one whose people it names: a site that joins or leaves others hands over its
 * outbox. So the controller says whose names it used, and dbd finds who those people are in its own map. */
#pragma once

#include "common/policy/naming.h"
#include "proto/feed.pb-c.h"

/* For a change of a controller at names->site, in names->pool. The policy is the one with names->people, or NULL. */
NamedBy *named_by_describe(const struct naming *names, const Policy *policy, const Change *change);

/* Whether the change's names are already those of the database with this incarnation and map, which may be NULL. */
bool named_by_database(const Change *change, uint64_t incarnation, const PeopleMap *map);

/* For one that is not, from a controller at names->site: the same, about those of names->people. */
const Change *named_by_translate(const struct naming *names, const Change *change);
