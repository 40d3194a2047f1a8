/* Writes and reads subjects. Names are percent-encoded, so that none can hold a separator or a wildcard. */
#include "common/bus/subject.h"

#include <string.h>

#define NO_NAME "_"

enum {
    ADDRESS_TOKENS = 4
};

static void append_name(GString *subject, const char *name)
{
    if (!name || !*name) {
        g_string_append(subject, NO_NAME);
        return;
    }
    for (; *name; name++)
        if (g_ascii_isalnum(*name) || *name == '-')
            g_string_append_c(subject, *name);
        else
            g_string_append_printf(subject, "%%%02X", (unsigned char)*name);
}

static GString *append_address(GString *subject, struct address address)
{
    const char *const names[ADDRESS_TOKENS] = {address.site, role_name(address.role), address.cluster,
                                               address.instance};

    for (size_t i = 0; i < ADDRESS_TOKENS; i++) {
        if (subject->len > 0)
            g_string_append_c(subject, '.');
        append_name(subject, names[i]);
    }
    return subject;
}

char *subject_of(struct address to, struct address from)
{
    return g_string_free(append_address(append_address(g_string_sized_new(96), to), from), false);
}

char *subject_of_direct_messages(struct address self)
{
    return g_string_free(g_string_append(append_address(g_string_new(NULL), self), ".>"), false);
}

/* Nodes are many, and care only for their own controller. */
char *subject_of_broadcasts(struct address self)
{
    const struct address everyone = {.role = ROLE_EVERYONE};

    if (self.role == ROLE_NODED)
        return subject_of(everyone, (struct address){ROLE_CTLD, self.site, self.cluster});
    return subject_of_direct_messages(everyone);
}

char *subject_token(const char *name)
{
    GString *token = g_string_new(NULL);

    append_name(token, name);
    return g_string_free(token, false);
}

static bool parse_name(arena *pool, const char *token, const char **name)
{
    if (strcmp(token, NO_NAME) == 0) {
        *name = NULL;
        return true;
    }
    *name = strchr(token, '%') ? arena_adopt(pool, g_uri_unescape_string(token, NULL)) : token;
    return *name != NULL;
}

static bool parse_role(const char *token, enum role *role)
{
    for (*role = 0; *role <= ROLE_EVERYONE; (*role)++)
        if (strcmp(token, role_name(*role)) == 0)
            return true;
    return false;
}

static bool parse_address(arena *pool, char **rest, struct address *address)
{
    const char *tokens[ADDRESS_TOKENS];

    for (size_t i = 0; i < ADDRESS_TOKENS; i++)
        tokens[i] = strsep(rest, ".");
    return tokens[ADDRESS_TOKENS - 1] && parse_name(pool, tokens[0], &address->site) &&
           parse_role(tokens[1], &address->role) && parse_name(pool, tokens[2], &address->cluster) &&
           parse_name(pool, tokens[3], &address->instance);
}

bool subject_parse(arena *pool, const char *subject, struct address *to, struct address *from)
{
    char *rest = arena_strdup(pool, subject);

    return parse_address(pool, &rest, to) && parse_address(pool, &rest, from) && !rest && from->site &&
           from->role != ROLE_EVERYONE;
}
