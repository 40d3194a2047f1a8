#include "dbd/server/access.h"

#include "common/conf/dbd.h"

struct cluster_site {
    const char *cluster;
    struct admission *admission;
};

struct access {
    struct cluster_site **clusters;
    size_t n_clusters;
    struct admission **sites; /* dbd's own first */
    size_t n_sites;
};

const char *access_home_site(const struct request *request)
{
    return request->caller->site ? request->caller->site : request->conf->site_name;
}

const char *access_home_login(const struct request *request)
{
    return request->caller->login ? request->caller->login : request->caller->user;
}

const char *access_login(const struct request *request)
{
    return arena_printf(request->pool, "%s@%s", access_home_login(request), access_home_site(request));
}

static struct admission *find_site(const struct access *access, const char *site)
{
    for (size_t i = 0; i < access->n_sites; i++)
        if (g_str_equal(access->sites[i]->site, site))
            return access->sites[i];
    return NULL;
}

/* A site admits its own logins, and dbd's has had its say on the bus. */
static struct admission *add_site(const struct request *request, struct access *access, const char *site,
                                  bool was_admitted)
{
    struct admission *admission = ARENA_NEW(request->pool, struct admission, 1);

    *admission = (struct admission){site, was_admitted};
    if (g_str_equal(site, access_home_site(request)))
        admission->is_admitted = admission->is_current = true;
    else if (g_str_equal(site, request->conf->site_name))
        *admission = (struct admission){site, !request->caller->is_stranger, .is_current = true};
    PB_ADD(request->pool, access, sites, admission);
    return admission;
}

static const char sites_sql[] =
    "SELECT cluster, owner, EXISTS (SELECT FROM admissions WHERE (site, login) = (owner, $1))"
    " FROM (SELECT cluster, coalesce(site, former_site) AS owner FROM cluster_beacons) AS c"
    " WHERE owner IS NOT NULL";

bool access_load(struct request *request, GError **err)
{
    if (request->access)
        return true;
    g_autoptr(db_rows) rows = db_query(request->conn, SQL(sites_sql, DB_TEXT(access_login(request))), err);
    if (!rows)
        return false;

    struct access *access = request->access = ARENA_NEW(request->pool, struct access, 1);
    add_site(request, access, request->conf->site_name, false);
    while (db_next(rows)) {
        struct cluster_site *entry = ARENA_NEW(request->pool, struct cluster_site, 1);

        *entry = (struct cluster_site){db_text_in(request->pool, rows, 0), find_site(access, db_text(rows, 1))};
        if (!entry->admission)
            entry->admission = add_site(request, access, db_text_in(request->pool, rows, 1), db_bool(rows, 2));
        PB_ADD(request->pool, access, clusters, entry);
    }
    return true;
}

struct admission **access_unasked(const struct request *request)
{
    const size_t count = request->access ? request->access->n_sites : 0;
    struct admission **unasked = ARENA_NEW(request->pool, struct admission *, count + 1);

    for (size_t i = 0, found = 0; i < count; i++)
        if (request->access->sites[i]->is_needed && !request->access->sites[i]->is_current)
            unasked[found++] = request->access->sites[i];
    return unasked;
}

bool access_check_asked(const struct request *request, GError **err)
{
    const struct admission *first = *access_unasked(request);

    return !first || error_set(err, ERR__UNREACHABLE, "site \"%s\" has not been asked whom it admits", first->site);
}

bool access_knows_site(const struct request *request, const char *site)
{
    return find_site(request->access, site) != NULL;
}

static struct admission *site_of(const struct request *request, const char *cluster)
{
    const struct access *access = request->access;

    for (size_t i = 0; i < access->n_clusters; i++)
        if (g_str_equal(access->clusters[i]->cluster, cluster))
            return access->clusters[i]->admission;
    return access->sites[0];
}

/* A guest keeps the level that they hold for the site where they logged in, whose root could do as much. */
AdminLevel access_level_at(const struct request *request, const char *site)
{
    const bool is_at_home = g_str_equal(site, access_home_site(request));

    if (is_at_home && request->caller->is_home_admin)
        return ADMIN_LEVEL__ADMINISTRATOR;
    if (request->person->is_guest && !is_at_home)
        return request->person->level;
    return MAX(request->person->level, privileges_site_level(request->policy_user, site));
}

AdminLevel access_level_on(const struct request *request, const char *cluster)
{
    return access_level_at(request, site_of(request, cluster)->site);
}

AdminLevel access_highest_level(const struct request *request)
{
    AdminLevel highest = ADMIN_LEVEL__NONE;

    for (size_t i = 0; i < request->access->n_sites; i++)
        highest = MAX(highest, access_level_at(request, request->access->sites[i]->site));
    return highest;
}

bool access_require_reviewer(const struct request *request, const char *cluster, GError **err)
{
    return access_level_on(request, cluster) >= ADMIN_LEVEL__REVIEWER ||
           error_set(err, ERR__DENIED, "user \"%s\" is not a reviewer or an operator of cluster \"%s\"",
                     request->person->user, cluster);
}

bool access_is_open(const struct request *request, const char *cluster)
{
    struct admission *admission = site_of(request, cluster);

    if (access_level_at(request, admission->site) >= ADMIN_LEVEL__REVIEWER)
        return true;
    admission->is_needed = true;
    return admission->is_current && admission->is_admitted;
}

bool access_check_open(const struct request *request, const char *cluster, GError **err)
{
    return access_is_open(request, cluster) ||
           error_set(err, ERR__DENIED, "the records of cluster %s are closed to %s, whom site %s has not admitted",
                     cluster, access_login(request), site_of(request, cluster)->site);
}

struct privileges access_person_on(const struct request *request, const char *cluster)
{
    struct privileges person = *request->person;

    person.level = access_level_on(request, cluster);
    return person;
}

bool access_allows(const struct request *request, const char *cluster, uint32_t private_data, uint32_t kind,
                   const char *user, const char *account)
{
    if (g_strcmp0(user, request->person->user) == 0)
        return true;
    const struct privileges person = access_person_on(request, cluster);
    return privacy_allows(private_data, kind, &person, user, account) && access_is_open(request, cluster);
}
