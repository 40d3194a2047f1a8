#include "cluster/shell/failover.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/auth/roles.h"
#include "common/conf/conf.h"
#include "common/daemon/log.h"
#include "common/state/folder.h"

enum {
    TRY_MS = 100, /* nothing tells when a lock on another host is released */
    HELLO_MS = 1000,
    HOLD_BACK_MS = 2000, /* so that the other controller comes first, and a sick disk is not tried without pause */
};

/* There is one for the process. */
static struct {
    const struct daemon_program *program;
    char *host_option;
    unsigned place;
    struct daemon daemon;
    struct conf *reread; /* the daemon's, once it has had control */

    int lock;         /* -1 while it stands by */
    void *controller; /* the program's state, until it is finished */
    bool ending;      /* the program has been stopped */
    uv_async_t resignation;
    GError *reported; /* by failover_resign, from any thread */

    /* It stays open while control is lost and regained, or the requests that were on their way would be lost. */
    bus *link;
    bool has_standby_address;

    /* While it stands by. */
    GError *trouble; /* while there is one, requests are refused with it */
    uv_timer_t next_try;
    uv_timer_t hello;
} self = {.lock = -1};

unsigned failover_place(void)
{
    return self.place;
}

void failover_resign(const GError *trouble)
{
    GError *copy = trouble ? g_error_copy(trouble) : NULL;

    if (copy && !g_atomic_pointer_compare_and_exchange(&self.reported, NULL, copy))
        g_error_free(copy);
    uv_async_send(&self.resignation);
}

void failover_obey(const struct backup *backup)
{
    GError *reason = NULL;

    if (backup->yielding)
        failover_resign(NULL);
    if (!backup->deposed)
        return;
    error_set(&reason, ERR__EXISTS, "another controller has taken over, though this one held the lock");
    daemon_abort(reason);
}

/* A held request, such as the wait of an srun, is left to ride the trouble out. */
void failover_refuse(bus *link, const struct message *request, const GError *trouble)
{
    g_autoptr(GError) reason = NULL;

    error_set(&reason, ERR__UNREACHABLE, "the controller cannot use its store: %s", trouble->message);
    if (request->envelope->has_id && !(verb_rule(request->envelope->verb)->flags & VERB_HELD))
        bus_refuse(link, request, reason);
}

static void say_hello(uv_timer_t *timer G_GNUC_UNUSED)
{
    if (self.link && !self.trouble)
        bus_tell(self.link, bus_settings_for(self.daemon.conf, ROLE_CTLD, NULL).self, VERB__STANDBY_HELLO, NULL);
}

static void receive(void *context G_GNUC_UNUSED, struct message *message)
{
    const GError *trouble = self.ending ? self.reported : self.trouble;

    if (trouble && !message->envelope->is_reply)
        failover_refuse(self.link, message, trouble);
    arena_free(message->pool);
}

static bus *listen_at(bool standby_address, struct bus_listener listener, GError **err)
{
    const struct bus_settings settings =
        bus_settings_for(self.daemon.conf, ROLE_CTLD, standby_address ? "standby" : NULL);

    if (self.link && self.has_standby_address == standby_address) {
        bus_listen(self.link, listener);
        return self.link;
    }
    g_clear_pointer(&self.link, bus_close);
    self.has_standby_address = standby_address;
    return self.link = bus_open(self.daemon.loop, &settings, listener, err);
}

bus *failover_listen(struct bus_listener listener, GError **err)
{
    return listen_at(false, listener, err);
}

static void try_for_control(uv_timer_t *timer);

/* Takes the trouble, which may be NULL. Without one, it leaves the controller's address on the bus to the other. */
static bool stand_by(GError *trouble, GError **err)
{
    if (!trouble)
        log_info("standing by");
    else if (!self.trouble || !g_str_equal(trouble->message, self.trouble->message))
        log_error("%s; refusing requests, and trying again", trouble->message);
    g_clear_error(&self.trouble);
    self.trouble = trouble;
    listen_at(!trouble, (struct bus_listener){.receive = receive}, err);
    uv_update_time(self.daemon.loop);
    uv_timer_start(&self.next_try, try_for_control, HOLD_BACK_MS, TRY_MS);
    uv_timer_start(&self.hello, say_hello, TRY_MS, HELLO_MS);
    return self.link;
}

static void keep_standing_by(GError *trouble)
{
    g_autoptr(GError) err = NULL;

    if (!stand_by(trouble, &err))
        daemon_abort(err);
}

/* slurm.conf may have been edited since this process read it. */
static void reread_conf(void)
{
    g_autoptr(GError) err = NULL;
    struct conf *conf = conf_reload(self.daemon.conf, &err);

    if (!conf) {
        log_error("keeping the old configuration: %s", err->message);
        return;
    }
    conf_free(self.reread);
    self.daemon.conf = self.reread = conf;
}

/* A backup that cannot see the primary's store must not make one of its own. */
static bool take_lock(GError **err)
{
    const char *folder = self.daemon.conf->state_save_location;

    if (self.place != CONTROLLER_PRIMARY && !state_folder_has(folder, STATE_STORE))
        return false;
    self.lock = state_folder_lock(folder, err);
    return self.lock >= 0;
}

static bool begin_control(GError **err)
{
    uv_timer_stop(&self.next_try);
    uv_timer_stop(&self.hello);
    self.controller = self.program->start(&self.daemon, err);
    if (!self.controller)
        close(g_steal_fd(&self.lock));
    return self.controller;
}

static void try_for_control(uv_timer_t *timer G_GNUC_UNUSED)
{
    GError *trouble = NULL;

    if (!take_lock(NULL)) {
        if (self.trouble)
            keep_standing_by(NULL);
        return;
    }
    reread_conf();
    if (!begin_control(&trouble))
        keep_standing_by(trouble);
}

static void stop_control(void)
{
    if (self.controller && !self.ending)
        self.program->stop(self.controller);
    self.ending = self.controller;
}

static void finish_control(void)
{
    if (!self.controller)
        return;
    self.program->finish(g_steal_pointer(&self.controller));
    self.ending = false;
    close(g_steal_fd(&self.lock));
}

static void give_up_control(uv_timer_t *timer G_GNUC_UNUSED)
{
    finish_control();
    keep_standing_by(g_steal_pointer(&self.reported));
}

/* The loop must turn between stopping and finishing, for the program's handles to close. */
static void resign(uv_async_t *resignation G_GNUC_UNUSED)
{
    if (!self.controller || self.ending)
        return;
    stop_control();
    bus_listen(self.link, (struct bus_listener){.receive = receive});
    uv_timer_start(&self.next_try, give_up_control, 0, 0);
}

static bool names_this_host(const char *name)
{
    const char *host = g_get_host_name();

    if (self.host_option)
        return g_str_equal(name, self.host_option);
    return g_str_has_prefix(host, name) && strchr(".", host[strlen(name)]);
}

static bool find_place(const struct conf *conf, GError **err)
{
    const char *const *hosts = conf->controllers;

    if (!hosts[CONTROLLER_BACKUP])
        return true;
    if (!hosts[CONTROLLER_PRIMARY])
        return error_set(err, ERR__BAD_INPUT, "%s names a backup controller, but no primary", conf->path);
    for (self.place = 0; self.place < CONTROLLER_COUNT; self.place++)
        if (names_this_host(hosts[self.place]))
            return true;
    return error_set(err, ERR__BAD_INPUT, "this host, %s, is neither %s nor %s: say which with --host",
                     self.host_option ? self.host_option : g_get_host_name(), hosts[0], hosts[1]);
}

static void *start(const struct daemon *daemon, GError **err)
{
    g_autoptr(GError) refusal = NULL;

    (void)signal(SIGXFSZ, SIG_IGN); /* so that a limit on the size of files is a failed write like any other */
    self.daemon = *daemon;
    uv_async_init(daemon->loop, &self.resignation, resign);
    uv_timer_init(daemon->loop, &self.next_try);
    uv_timer_init(daemon->loop, &self.hello);
    if (!find_place(daemon->conf, err))
        return NULL;
    if (self.place == CONTROLLER_PRIMARY && take_lock(&refusal))
        return begin_control(err) ? &self : NULL;
    if (!refusal || (error_code(refusal) == ERR__EXISTS && daemon->conf->controllers[CONTROLLER_BACKUP]))
        return stand_by(NULL, err) ? &self : NULL;
    g_propagate_error(err, g_steal_pointer(&refusal));
    return NULL;
}

static void reload(void *state G_GNUC_UNUSED)
{
    if (self.controller && !self.ending)
        self.program->reload(self.controller);
}

static void stop(void *state G_GNUC_UNUSED)
{
    stop_control();
    g_clear_pointer(&self.link, bus_close);
    uv_close((uv_handle_t *)&self.resignation, NULL);
    uv_close((uv_handle_t *)&self.next_try, NULL);
    uv_close((uv_handle_t *)&self.hello, NULL);
}

static void finish(void *state G_GNUC_UNUSED)
{
    finish_control();
    g_clear_error(&self.reported);
    g_clear_error(&self.trouble);
    conf_free(self.reread);
}

int failover_main(int argc, char **argv, const struct daemon_program *program)
{
    const GOptionEntry options[] = {
        {"host", 0, 0, G_OPTION_ARG_STRING, &self.host_option, "Be this SlurmctldHost, whatever the host's name",
         "NAME"},
        {0},
    };
    const struct daemon_program whole = {program->name,    program->summary, options,         .start = start,
                                         .reload = reload, .stop = stop,     .finish = finish};

    self.program = program;
    return daemon_main(argc, argv, &whole);
}
