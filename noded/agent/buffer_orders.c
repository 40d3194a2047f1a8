#include "noded/agent/buffer_orders.h"

#include <signal.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/base/pb.h"
#include "noded/burst_buffer/stage.h"
#include "noded/spool/descriptor.h"

enum {
    MAX_COMPLAINT_BYTES = 1000
};

struct porter {
    const struct agent *agent;
    GHashTable *tasks; /* a set */
};

struct task {
    uv_process_t process;
    struct porter *porter;
    BufferResult result;
    descriptor complaint;
};

static void let_go(void *memory)
{
    struct task *task = memory;
    descriptor_close(task->complaint);
    uv_close((uv_handle_t *)&task->process, (uv_close_cb)g_free);
}

struct porter *porter_new(const struct agent *agent)
{
    struct porter *porter = g_new(struct porter, 1);
    *porter = (struct porter){agent, g_hash_table_new_full(NULL, NULL, let_go, NULL)};
    return porter;
}

void porter_free(struct porter *porter)
{
    g_hash_table_unref(porter->tasks);
    g_free(porter);
}

static void finish(struct task *task, const char *failure)
{
    task->result.failure = failure;
    agent_tell(task->porter->agent, VERB__BUFFER_RESULT, &task->result);
    g_hash_table_remove(task->porter->tasks, task);
}

/* One that was killed without a word, as by a shutdown, is no result: the controller will ask again. */
static void on_end(uv_process_t *process, int64_t status, int signal)
{
    struct task *task = (struct task *)process;
    char complaint[MAX_COMPLAINT_BYTES + 1] = "";
    bool has_complained = pread(task->complaint, complaint, MAX_COMPLAINT_BYTES, 0) > 0;
    if (signal && !has_complained)
        g_hash_table_remove(task->porter->tasks, task);
    else
        finish(task, !status && !signal ? NULL : has_complained ? complaint : "skerry-step failed");
}

static void start(struct porter *porter, const BufferOrder *order)
{
    g_autoptr(GBytes) packed = pb_pack(order);
    g_auto(descriptor) input = descriptor_in_memory(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    g_autofree char *program = machine_program("skerry-step");
    struct task *task = g_new(struct task, 1);
    *task = (struct task){.porter = porter, .result = BUFFER_RESULT__INIT, .complaint = descriptor_in_memory(NULL, 0)};
    task->result.serial = order->serial;
    task->result.number = order->number;
    g_hash_table_add(porter->tasks, task);
    uv_stdio_container_t streams[] = {{UV_INHERIT_FD, .data.fd = input}, {UV_INHERIT_FD, .data.fd = task->complaint}};
    uv_process_options_t options = {.exit_cb = on_end,
                                    .file = program,
                                    .args = (char *[]){program, (char *)STAGE_OPTION, NULL},
                                    .cwd = "/",
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = G_N_ELEMENTS(streams),
                                    .stdio = streams};
    int status = uv_spawn(porter->agent->loop, &task->process, &options);
    g_autofree char *failure = status ? g_strdup_printf("could not start %s: %s", program, uv_strerror(status)) : NULL;
    if (failure)
        finish(task, failure);
}

void porter_take(struct porter *porter, const BufferOrder *order)
{
    EACH_VALUE (const struct task, task, porter->tasks) {
        if (task->result.serial == order->serial && task->result.number >= order->number)
            return;
        if (task->result.serial == order->serial)
            kill(-task->process.pid, SIGKILL);
    }
    start(porter, order);
}
