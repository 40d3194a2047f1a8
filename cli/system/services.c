/* Starting and stopping the services. */
#include "cli/system/services.h"

#include <signal.h>
#include <time.h>

#include "cli/system/confs.h"
#include "cli/system/ports.h"
#include "cli/system/postgres.h"
#include "cli/system/process.h"
#include "cli/system/wait.h"
#include "common/auth/secret.h"
#include "common/base/each.h"
#include "common/process/spawn.h"

struct service {
    const struct service_kind *kind;
    const char *name;
    struct site *site;
    struct cluster *cluster; /* for a site's or the system's service, its first */
    unsigned copy;
};

enum scope {
    PER_SYSTEM,
    PER_HUB, /* only where there are several sites */
    PER_SITE,
    PER_CLUSTER,
};

/* Services stop in rounds, each before those that it writes to. */
enum round {
    ROUND_FIRST,
    ROUND_SECOND,
    ROUND_LAST,
};

struct service_kind {
    const char *name;
    enum scope scope;
    bool (*start)(struct system *system, const struct service *service, GError **err);
    enum round stop_round;
    int stop_signal;
    bool reads_cluster_conf;
    unsigned copies; /* in a system with spares, if more than one */
};

static bool start_munged(struct system *system, const struct service *service, GError **err)
{
    const char *folder = system_path(system, "munge%s", service->site->suffix);
    const char *key = arena_printf(system->pool, "%s/key", folder);
    const char *const argv[] = {
        spawn_find_server("munged"),
        "--foreground",
        /* It would refuse to live below a folder that not everyone can search. */
        "--force",
        "--origin",
        LOOPBACK,
        arena_printf(system->pool, "--key-file=%s", key),
        arena_printf(system->pool, "--socket=%s", confs_munge_socket(system, service->site)),
        arena_printf(system->pool, "--pid-file=%s/pid", folder),
        arena_printf(system->pool, "--seed-file=%s/seed", folder),
        NULL,
    };

    return system_make_folder(folder, 0755, err) && secret_create(key, err) &&
           process_start(system, (struct launch){service->name, argv}, err);
}

static bool bus_answers(struct system *system, const void *subject, GError **err)
{
    const struct service *server = subject;

    return process_check_child(system, server->name, err) &&
           port_answers(confs_host(system, server->copy),
                        server->kind->scope == PER_HUB ? system->hub_port : server->site->bus_port, err);
}

static const char *nats_conf(const struct system *system, const struct service *service)
{
    if (service->kind->scope == PER_HUB)
        return system_path(system, "bus-" HUB_NAME "/nats.conf");
    if (system->has_spares)
        return system_path(system, "bus%s/nats-%s.conf", service->site->suffix, confs_host(system, service->copy));
    return system_path(system, "bus%s/nats.conf", service->site->suffix);
}

static bool start_nats(struct system *system, const struct service *service, GError **err)
{
    const char *const argv[] = {arena_printf(system->pool, "%s/skerry", system->programs),
                                "bus",
                                "--pid-file",
                                system_path(system, "pid/%s", service->name),
                                nats_conf(system, service),
                                NULL};

    return process_start(system, (struct launch){service->name, argv, .has_child = true}, err) &&
           wait_until(system, bus_answers, service, err);
}

/* Copies of dbd need no address to tell them apart. */
static bool start_daemon(struct system *system, const struct service *service, const char *conf, GError **err)
{
    const char *program = arena_printf(system->pool, "%s/skerry-%s", system->programs, service->kind->name);
    const bool has_host = system->has_spares && service->kind->copies && service->kind->reads_cluster_conf;
    const char *host = has_host ? arena_printf(system->pool, "--host=%s", confs_host(system, service->copy)) : NULL;

    return process_start(system,
                         (struct launch){service->name, (const char *[]){program, "-D", "-f", conf, host, NULL}}, err);
}

static bool start_with_cluster_conf(struct system *system, const struct service *service, GError **err)
{
    return start_daemon(system, service, confs_cluster_path(system, service->cluster), err);
}

static bool start_noded(struct system *system, const struct service *service, GError **err)
{
    service->cluster->noded_since = time(NULL);
    return start_with_cluster_conf(system, service, err);
}

static bool start_postgres(struct system *system, const struct service *service G_GNUC_UNUSED, GError **err)
{
    return postgres_start(system, err);
}

static bool start_dbd(struct system *system, const struct service *service, GError **err)
{
    return start_daemon(system, service, confs_dbd_path(system), err);
}

/* In the order of starting. A new database takes longest, and the others come up meanwhile. */
static const struct service_kind kinds[] = {
    {"munged", PER_SITE, start_munged, ROUND_LAST, SIGTERM},
    {"nats-" HUB_NAME, PER_HUB, start_nats, ROUND_LAST, SIGTERM},
    {"nats", PER_SITE, start_nats, ROUND_LAST, SIGTERM, false, BUS_COPIES},
    {"fedd", PER_SITE, start_with_cluster_conf, ROUND_FIRST, SIGTERM, true, DAEMON_COPIES},
    {"ctld", PER_CLUSTER, start_with_cluster_conf, ROUND_SECOND, SIGTERM, true, DAEMON_COPIES},
    {"noded", PER_CLUSTER, start_noded, ROUND_FIRST, SIGTERM, true},
    {POSTGRES_SERVICE, PER_SYSTEM, start_postgres, ROUND_LAST, SIGINT},
    {"dbd", PER_SYSTEM, start_dbd, ROUND_SECOND, SIGTERM, false, DAEMON_COPIES},
};

/* "ctld-alpha", and for its spare "ctld2-alpha". */
static const char *name_of(const struct system *system, const struct service *service)
{
    const struct service_kind *kind = service->kind;
    const char *stem = service->copy ? arena_printf(system->pool, "%s%u", kind->name, service->copy + 1) : kind->name;

    if (kind->scope == PER_CLUSTER)
        return arena_printf(system->pool, "%s-%s", stem, service->cluster->name);
    return arena_printf(system->pool, "%s%s", stem, kind->scope == PER_SITE ? service->site->suffix : "");
}

static void add_services(const struct system *system, const struct service_kind *kind, unsigned copy,
                         GPtrArray *services)
{
    const char *previous = "";

    EACH_ITEM (struct cluster, cluster, system->clusters) {
        struct service service = {kind, NULL, cluster->site, cluster, copy};

        service.name = name_of(system, &service);
        if (!g_str_equal(service.name, previous))
            g_ptr_array_add(services, arena_copy(system->pool, &service, sizeof service));
        previous = service.name;
    }
}

/* The caller frees the array. */
static GPtrArray *list_services(const struct system *system)
{
    GPtrArray *services = g_ptr_array_new();

    for (const struct service_kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (kind->scope != PER_HUB || system->has_sites)
            add_services(system, kind, 0, services);
        for (unsigned copy = 1; system->has_spares && copy < kind->copies; copy++)
            add_services(system, kind, copy, services);
    }
    return services;
}

bool services_any_running(const struct system *system)
{
    g_autoptr(GPtrArray) services = list_services(system);

    EACH_ITEM (const struct service, service, services)
        if (process_is_running(system, service->name))
            return true;
    return false;
}

static bool is_bus(const struct service *service)
{
    return service->kind->start == start_nats;
}

/* skerry bus outlasts a server that was killed, by a moment. */
static bool bus_has_settled(struct system *system, const void *subject, GError **err)
{
    const struct service *server = subject;

    return !process_is_running(system, server->name) || process_check_child(system, server->name, err);
}

bool services_start(struct system *system, GError **err)
{
    g_autoptr(GPtrArray) services = list_services(system);

    EACH_ITEM (const struct service, service, services)
        if (is_bus(service) && !wait_until(system, bus_has_settled, service, err))
            return false;
    EACH_ITEM (const struct service, service, services)
        if (!process_is_running(system, service->name) && !service->kind->start(system, service, err))
            return false;
    return true;
}

static void stop_round(const struct system *system, const GPtrArray *services, enum round round)
{
    EACH_ITEM (const struct service, service, services)
        if (service->kind->stop_round == round)
            process_signal(system, service->name, service->kind->stop_signal);
    EACH_ITEM (const struct service, service, services)
        if (service->kind->stop_round == round)
            process_reap(system, service->name);
}

static void stop_each(const struct system *system, const GPtrArray *services)
{
    for (enum round round = ROUND_FIRST; round <= ROUND_LAST; round++)
        stop_round(system, services, round);
}

void services_stop_cluster(const struct system *system, const struct cluster *cluster)
{
    g_autoptr(GPtrArray) services = list_services(system);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();

    EACH_ITEM (struct service, service, services)
        if (service->cluster == cluster && service->kind->reads_cluster_conf)
            g_ptr_array_add(chosen, service);
    stop_each(system, chosen);
}

void services_stop_buses(const struct system *system)
{
    g_autoptr(GPtrArray) services = list_services(system);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();

    EACH_ITEM (struct service, service, services)
        if (is_bus(service) || service->kind->stop_round != ROUND_LAST)
            g_ptr_array_add(chosen, service);
    stop_each(system, chosen);
}

void services_stop_started(const struct system *system)
{
    g_autoptr(GPtrArray) services = list_services(system);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();

    EACH_ITEM (struct service, service, services)
        if (g_ptr_array_find_with_equal_func(system->started, service->name, g_str_equal, NULL))
            g_ptr_array_add(chosen, service);
    stop_each(system, chosen);
}

static bool end_jobs(const struct system *system, const struct cluster *cluster, GError **err)
{
    const char *spool = confs_spool(system, cluster);
    const char *const argv[] = {arena_printf(system->pool, "%s/skerry-step", system->programs), "--end-all", spool,
                                NULL};

    return !g_file_test(spool, G_FILE_TEST_EXISTS) ||
           process_run(system, (struct launch){arena_printf(system->pool, "noded-%s", cluster->name), argv}, err);
}

bool services_stop_all(const struct system *system, GError **err)
{
    g_autoptr(GPtrArray) services = list_services(system);
    bool ended = true;

    stop_round(system, services, ROUND_FIRST);
    EACH_ITEM (const struct cluster, cluster, system->clusters)
        ended &= end_jobs(system, cluster, ended ? err : NULL);
    stop_each(system, services);
    postgres_clear_remains(system);
    return ended;
}
