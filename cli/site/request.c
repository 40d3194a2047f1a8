#include "cli/site/request.h"

#include "common/conf/conf.h"

void request_set_conf(struct request *request, const struct conf *conf)
{
    request->conf = conf;
    request->site =
        (struct bus_site){conf->site_name, conf->bus_host, conf->bus_port, conf->bus_logins, conf->bus_route_port};
}

static bool read_operand(const struct request *request, struct received *file, GError **err)
{
    *file = request->file;
    return file->text || received_read(file, request->pool, file->name, err);
}

struct card *request_card(const struct request *request, GError **err)
{
    struct received file;

    return read_operand(request, &file, err) ? card_accept(request->pool, file, err) : NULL;
}

struct invitation *request_invitation(const struct request *request, GError **err)
{
    struct received file;

    return read_operand(request, &file, err) ? invitation_accept(request->pool, file, err) : NULL;
}
