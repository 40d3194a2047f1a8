/* Reads the card or invitation that an action is given. */
#include "cli/site/request.h"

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
