/* Who is who across sites. A person is a string: "bob" for a login at dbd's site, or one that its map gives that name,
 * and otherwise "bob@south". A login at dbd's site that looks like the latter is "bob@south@north". */
#pragma once

#include <stdbool.h>

#include "common/base/arena.h"
#include "proto/envelope.pb-c.h"
#include "proto/policy.pb-c.h"

/* In the audit trail, for what a daemon does by itself. */
#define ACTOR_CONTROLLER "skerry-ctld"
#define ACTOR_DBD "skerry-dbd"

/* An index of the map, which any thread may ask. NULL stands for a site that has never had a peer, where each login is
 * the person of that name. Every name that comes from it is in pool, or borrowed from the map or an argument. */
typedef struct people people;

/* Borrows the map. NULL if that is NULL. */
people *people_new(const PeopleMap *map);
void people_free(people *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(people, people_free)

/* Every login is some person's. */
const char *people_with_login(const people *known, const char *site, const char *login, arena *pool);

/* NULL if the person has none there. */
const char *people_login_at(const people *known, const char *person, const char *site, arena *pool);

/* Whether this is a person of their own, NAME@SITE, whose login the map has since given to someone else. */
bool people_has_lost_login(const people *known, const char *person, arena *pool);

/* The person who asks, as a daemon at own_site sees the caller. Its own root is always "root": root's jobs never leave
 * their site, and every cluster has an association of that name. */
const char *people_identify(const people *known, const char *own_site, const Caller *caller, arena *pool);

/* Whether the caller logged in at a site that dbd's no longer trusts. */
bool people_is_from_former_site(const people *known, const Caller *caller, arena *pool);

/* What people_identify found, once the receiver has noted it in the caller. */
static inline const char *caller_person(const Caller *caller)
{
    return caller->person ? caller->person : caller->user;
}

/* Whether it is root or a daemon, which no map renames. */
bool people_is_same_everywhere(const char *name);

/* What commands at a site call a person: the login there, or else NAME@SITE. */
const char *people_name_at(const people *known, const char *site, const char *person, arena *pool);

/* The person that such a name stands for. LOGIN@SITE is good for any login. */
const char *people_named_at(const people *known, const char *site, const char *name, arena *pool);

/* A comma list of LOGIN@SITE, for each site at which the person has a login. */
const char *people_logins(const people *known, const char *person, arena *pool);

/* Whether every site's logins are the people of those names. */
bool people_have_same_names(const people *known);
