#include "noded/shepherd/sbcast.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/stream/stream.h"
#include "noded/job/extern_step.h"
#include "noded/spool/descriptor.h"
#include "noded/step/events.h"
#include "noded/step/folders.h"

/* The contents go to a draft beside the file, which takes its name only when it is whole. */
struct transfer {
    struct step *step;
    const FileOffer *offer;
    const char *path;
    char *draft_path;
    descriptor draft;
    bool answered;
};

static bool begin(struct transfer *transfer, const FileOffer *offer, GError **err)
{
    struct step *step = transfer->step;
    transfer->offer = pb_copy(step->pool, offer);
    transfer->path = step_path(step, offer->path, 0);
    if (!offer->overwrite && faccessat(AT_FDCWD, transfer->path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return error_set(err, ERR__EXISTS, "cannot write %s: File exists, and --force was not given", transfer->path);
    g_autofree char *folder = g_path_get_dirname(transfer->path);
    transfer->draft_path = arena_printf(step->pool, "%s/.sbcast.XXXXXX", folder);
    transfer->draft = mkostemp(transfer->draft_path, O_CLOEXEC);
    return transfer->draft >= 0 || error_set_errno(err, "cannot write %s", transfer->path);
}

static bool complete(const struct transfer *transfer)
{
    const FileOffer *offer = transfer->offer;
    const struct timespec times[] = {{.tv_sec = offer->accessed}, {.tv_sec = offer->modified}};
    return fchmod(transfer->draft, offer->mode & ACCESSPERMS) == 0 &&
           (!offer->has_modified || futimens(transfer->draft, times) == 0) && fdatasync(transfer->draft) == 0 &&
           (offer->overwrite ? rename : link)(transfer->draft_path, transfer->path) == 0;
}

static void discard_draft(struct transfer *transfer)
{
    if (transfer->draft >= 0)
        unlink(transfer->draft_path);
    descriptor_close(g_steal_fd(&transfer->draft));
}

static void answer(struct transfer *transfer, stream *sbcast, const GError *failure)
{
    End end = END__INIT;
    end.error = failure ? failure->message : NULL;
    discard_draft(transfer);
    transfer->answered = true;
    STREAM_SEND(sbcast, .end = &end);
    stream_finish(sbcast);
}

static void on_frame(void *context, stream *sbcast, const Frame *frame)
{
    struct transfer *transfer = context;
    g_autoptr(GError) err = NULL;
    bool is_content = frame->has_input && transfer->draft >= 0;
    if (transfer->answered)
        return;
    if (frame->file && !transfer->offer)
        begin(transfer, frame->file, &err);
    else if (is_content &&
             !(frame->input.len > 0 ? descriptor_write(transfer->draft, frame->input.data, frame->input.len)
                                    : complete(transfer)))
        error_set_errno(&err, "cannot write %s", transfer->path);
    if (err || (is_content && frame->input.len == 0))
        answer(transfer, sbcast, err);
    else if (is_content)
        STREAM_SEND(sbcast, .has_input_taken = true, .input_taken = frame->input.len);
}

static void on_ended(void *context, stream *sbcast, const GError *why G_GNUC_UNUSED)
{
    struct transfer *transfer = context;
    step_end(transfer->step, JOB_STATE__COMPLETED);
    stream_close(sbcast);
}

void sbcast_run(struct step *step)
{
    struct transfer transfer = {.step = step, .draft = -1};
    g_autoptr(GError) err = NULL;
    Greeting greeting = GREETING__INIT;
    greeting.key = step->launch->key;
    if (!extern_step_is_ready(step))
        error_set(&err, ERR__DISABLED, "the job has not been set up on %s", step->key->node);
    else if (folders_enter(step, &err))
        identity_assume(step->user, &err);

    struct stream_handler handler = {.receive = on_frame, .ended = on_ended, .context = &transfer};
    stream *sbcast = stream_connect(step->loop, step->stream->endpoint, handler);
    STREAM_SEND(sbcast, .greeting = &greeting);
    if (err)
        answer(&transfer, sbcast, err);
    events_wait(step, step_must_end, WAIT_FOR_EVER);
    discard_draft(&transfer);
}
