/* The names by which one caller knows people: the login at the caller's own site, or else NAME@SITE. The controller and
 * dbd deal only in persons, and put each request and reply through this. */
#pragma once

#include "common/policy/people.h"

/* With no people, as when it is zeroed, every name stays as it is. */
struct naming {
    const people *people;
    const char *site;
    const char *login; /* the caller's own there */
    arena *pool;       /* for all results */
};

struct naming naming_for(const people *known, const char *own_site, const Caller *caller, arena *pool);

/* From a person to a name, and back. NULL stays NULL. */
const char *naming_show(const struct naming *names, const char *person);
const char *naming_read(const struct naming *names, const char *name);

/* Likewise for a comma list, whose items may begin with + or -. */
const char *naming_show_list(const struct naming *names, const char *list);
const char *naming_read_list(const struct naming *names, const char *list);

/* For a message, in which a person stands as: user "bob", or U = bob. */
const char *naming_show_text(const struct naming *names, const char *text);

/* For the audit trail's settings, in which people stand as: User=bob, or Users=ann,bob. */
const char *naming_show_settings(const struct naming *names, const char *text);

/* For a protobuf message, which is left as it is: the result shares with it whatever needs no change. */
const void *naming_show_reply(const struct naming *names, const void *reply);
const void *naming_read_request(const struct naming *names, const void *body);

/* Likewise, but with any rule for one name. */
typedef const char *translator(const struct naming *names, const char *name);
const void *naming_translate(const struct naming *names, translator *translate, const void *message);

/* Whether those look at a field. */
bool naming_covers(const ProtobufCMessageDescriptor *type, const char *field);
