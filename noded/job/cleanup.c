#include "noded/job/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/process/spawn.h"
#include "noded/spool/descriptor.h"

/* Ends each line. The rest are run all the same, so that as much as possible is saved. */
#define OR_FAIL " || failed=1\n"

/* $copies gathers cp's lines of "SOURCE -> TARGET". A target with two sources has lost one of them. */
const char cleanup_runner[] =
    "failed=0 copies=; . \"$0\"\n"
    "[ -z \"$copies\" ] || sync -f \"$SLURM_SUBMIT_DIR\"" OR_FAIL
    "printf %s \"$copies\" | sed -E \"s|([/'])(\\./+)+|\\1|g\" | sort -u | sed -n 's/.* -> //p' | sort | uniq -d |\n"
    "    sed 's/^/savefile: several files were saved as /' | grep . && failed=1\n"
    "exit $failed";

/* Gives each link among "$@" or beneath them, as that argument and the rest of its path. */
static const char list_links[] = "printf '%s\\0' \"$@\" | sed -z 's|^[^/]|./&|' | "
                                 "xargs -0 sh -c 'find \"$@\" -type l -printf \"%H\\0%P\\0\"' sh";

/* For one of those. If it leads into $SCRATCH, its copy must have the same data without $SCRATCH. */
static const char save_link_target[] =
    "link=$1${2:+/$2} copy=$SLURM_SUBMIT_DIR/$(basename \"$1\")${2:+/$2}; "
    "inside() { case $(realpath -eq \"$1\")/ in \"$(realpath \"$SCRATCH\")\"/*) ;; *) false ;; esac; }; "
    "! inside \"$link\" || { ! inside \"$copy\" && diff -rq \"$link\" \"$copy\" >/dev/null 2>&1; } || "
    "{ rm \"$copy\" && cp -RLpT \"$link\" \"$copy\"; }";

static const char *const commands[] = {"savefile", "cleanup", NULL};

char *cleanup_script_path(const char *scratch)
{
    return g_strconcat(scratch, ".cleanup", NULL);
}

bool cleanup_install_commands(const struct spool *spool, GError **err)
{
    g_autofree char *folder = spool_command_folder(spool);
    const char *program = spawn_sibling("skerry-step");
    for (const char *const *command = commands; *command; command++) {
        g_autofree char *path = g_build_filename(folder, *command, NULL);
        if ((unlink(path) < 0 && errno != ENOENT) || symlink(program, path) < 0)
            return error_set_errno(err, "cannot make the link %s", path);
    }
    return true;
}

bool cleanup_is_command(const char *name)
{
    return g_strv_contains(commands, name);
}

/* Names are relative to $SCRATCH. With IFS empty, an unquoted name is matched as a pattern but never split or run. */
static char *save_line(char **names, const char *scratch)
{
    g_autofree char *prefix = g_strconcat(scratch, "/", NULL);
    GString *line = g_string_new("copies=\"$copies$(cd \"$SCRATCH\" && IFS= && set -- && for name in");
    for (; *names; names++) {
        const bool is_inside = g_str_has_prefix(*names, prefix);
        g_autofree char *name = is_inside ? g_strconcat("./", *names + strlen(prefix), NULL) : g_strdup(*names);
        g_autofree char *quoted = g_shell_quote(name);
        g_string_append_printf(line, " %s", quoted);
    }
    g_autofree char *for_link = g_shell_quote(save_link_target);
    g_string_append_printf(line,
                           "; do set -- \"$@\" $name; done && cp -Rpv -t \"$SLURM_SUBMIT_DIR\" -- \"$@\" && "
                           "%s | xargs -0 -r -n2 sh -c %s sh)\n\"" OR_FAIL,
                           list_links, for_link);
    return g_string_free(line, false);
}

/* The command will run where, and much as, it would now. */
static char *cleanup_line(char **words)
{
    mode_t mask = umask(0);
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *command = g_strjoinv(" ", words);
    g_autofree char *quoted_folder = g_shell_quote(folder);
    g_autofree char *quoted_path = g_shell_quote(g_getenv("PATH") ? g_getenv("PATH") : "");
    g_autofree char *quoted_command = g_shell_quote(command);
    return g_strdup_printf("(umask %o; cd %s && PATH=%s /bin/bash -c %s)" OR_FAIL, mask, quoted_folder, quoted_path,
                           quoted_command);
}

bool cleanup_run_command(const char *name, char **arguments, GError **err)
{
    bool saves = strcmp(name, "savefile") == 0;
    const char *scratch = g_getenv("SCRATCH");
    if (!*arguments)
        return error_set(err, ERR__BAD_INPUT, "usage: %s %s", name, saves ? "FILE..." : "COMMAND");
    if (!scratch)
        return error_set(err, ERR__BAD_INPUT, "SCRATCH is not set: this command works only inside a job");
    g_autofree char *path = cleanup_script_path(scratch);
    g_autofree char *line = saves ? save_line(arguments, scratch) : cleanup_line(arguments);
    g_auto(descriptor) file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (file >= 0 && descriptor_write(file, line, strlen(line))) || error_set_errno(err, "cannot add to %s", path);
}
