#include "noded/machine/device_filter.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "noded/spool/descriptor.h"

#define LOAD(member) \
    { \
        BPF_LDX | BPF_MEM | BPF_W, BPF_REG_2, BPF_REG_1, offsetof(struct bpf_cgroup_dev_ctx, member), 0 \
    }
#define KEEP_BITS(mask) \
    { \
        BPF_ALU | BPF_AND | BPF_K, BPF_REG_2, 0, 0, mask \
    }
#define SKIP_UNLESS(value, instructions) \
    { \
        BPF_JMP | BPF_JNE | BPF_K, BPF_REG_2, 0, instructions, (int)(value) \
    }
#define ANSWER(allowed) \
    { \
        BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, allowed \
    }
#define RETURN \
    { \
        BPF_JMP | BPF_EXIT, 0, 0, 0, 0 \
    }

static descriptor load_program(const struct stat *device)
{
    const struct bpf_insn program[] = {
        ANSWER(true),      LOAD(access_type),
        KEEP_BITS(0xffff), SKIP_UNLESS(S_ISCHR(device->st_mode) ? BPF_DEVCG_DEV_CHAR : BPF_DEVCG_DEV_BLOCK, 5),
        LOAD(major),       SKIP_UNLESS(major(device->st_rdev), 3),
        LOAD(minor),       SKIP_UNLESS(minor(device->st_rdev), 1),
        ANSWER(false),     RETURN,
    };
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insns = (uintptr_t)program;
    request.insn_cnt = G_N_ELEMENTS(program);
    request.license = (uintptr_t) "";
    return (descriptor)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
}

bool device_filter_deny(const char *group_folder, const struct stat *device, GError **err)
{
    g_auto(descriptor) group = open(group_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_auto(descriptor) program = load_program(device);
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.target_fd = group;
    request.attach_bpf_fd = program;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI;
    return (program >= 0 && syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) == 0) ||
           error_set_errno(err, "could not attach a device filter to %s", group_folder);
}
