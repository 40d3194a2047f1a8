#include "cluster/beacon/backup.h"

#include "cluster/base/request.h"
#include "cluster/policy/audit.h"
#include "common/conf/conf.h"

enum {
    SILENCE_MS = 3500 /* three of the other's hellos missed */
};

static bool is_up(const struct core *core, unsigned place)
{
    return place == core->backup.own || core->backup.other_heard_ms + SILENCE_MS > core->now_ms;
}

bool backup_handle_standby(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    if (request->from.cluster == core->name)
        core->backup.other_heard_ms = core->now_ms;
    return true;
}

bool backup_handle_takeover(struct core *core, struct request *request, GError **err)
{
    const uint32_t place = ((const Takeover *)request->body)->controller;

    if (place == core->backup.own)
        return true;
    if (place >= CONTROLLER_COUNT || !core->conf->controllers[place])
        return error_set(err, ERR__NOT_FOUND, "cluster \"%s\" has no backup controller %u", core->name, place);
    if (!is_up(core, place))
        return error_set(err, ERR__DISABLED, "the controller at %s is not standing by", core->conf->controllers[place]);
    const struct conf_pair asked[] = {{"SlurmctldHost", core->conf->controllers[place]}, {0}};
    audit_record(core, request->caller, (struct audited){AUDIT_ENTRY__ACTION__TAKEOVER, .after = asked});
    core->backup.yielding = true;
    return true;
}

void backup_hear_beacon(struct core *core, const ClusterBeacon *beacon)
{
    core->backup.deposed |= beacon->epoch > core->record.epoch;
}

void backup_hear_node(struct core *core, uint64_t epoch)
{
    if (!core->backup.epoch_guessed || epoch <= core->record.epoch)
        return;
    core->record.epoch = epoch + 1;
    core->record_changed = true;
}

void backup_describe(const struct core *core, ClusterBeacon *beacon, arena *pool)
{
    const char *const *hosts = core->conf->controllers;

    beacon->host = hosts[core->backup.own];
    for (unsigned place = 0; place < CONTROLLER_COUNT && hosts[place]; place++) {
        ControllerView *controller = PB_NEW(pool, controller_view);

        controller->host = hosts[place];
        controller->up = is_up(core, place);
        PB_ADD(pool, beacon, controllers, controller);
    }
}
