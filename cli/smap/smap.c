/* smap: a map of jobs on nodes, which a terminal keeps up to date. */
#include <curses.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "cli/option/option.h"
#include "cli/smap/chart.h"

enum {
    PLAIN_COLUMNS = 80,
    REFRESH_SECONDS = 5,
    LONGEST_PAUSE_SECONDS = 86400,
};

struct options {
    const char *cluster;
    bool plain;
    bool no_header;
    uint32_t interval;
};

#define FIELD(member) offsetof(struct options, member)

static const struct option_row option_rows[] = {
    {"commandline", 'c', NULL, option_flag, FIELD(plain), "print plain text, even on a terminal"},
    {"noheader", 'h', NULL, option_flag, FIELD(no_header), "print no key and no header"},
    {"iterate", 'i', "SECONDS", option_number, FIELD(interval), "draw it again this often"},
    {"clusters|cluster", 'M', "NAME", option_text, FIELD(cluster), "map this cluster", "SLURM_CLUSTERS"},
    {0},
};

const struct option_syntax smap_syntax = {
    .summary = "Draw each node as the letter of its job. On a terminal, the arrow and page keys scroll, and q quits.",
    .tables = {{option_rows}},
    .lacking = "display/D,ionodes/I,nodes/n,resolve/R",
};

static char *draw(client *link, const struct options *options, unsigned columns, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    return chart_draw((struct source){link, options->cluster, pool}, columns, options->no_header, err);
}

static bool print_plainly(client *link, const struct options *options, GError **err)
{
    do {
        g_autofree char *text = draw(link, options, PLAIN_COLUMNS, err);
        if (!text)
            return false;
        fputs(text, stdout);
    } while (options->interval && fflush(stdout) == 0 && sleep(options->interval) == 0);
    return true;
}

/* Shows the lines until the pause is over, or the window changes size. Returns the last key. */
static int browse(char **lines, int *top)
{
    for (int count = (int)g_strv_length(lines);;) {
        *top = CLAMP(*top, 0, MAX(0, count - LINES));
        erase();
        for (int row = 0; row < LINES && *top + row < count; row++)
            mvaddnstr(row, 0, lines[*top + row], COLS);
        int key = getch();
        if (key == ERR || key == 'q' || key == KEY_RESIZE)
            return key;
        *top += (key == KEY_DOWN) - (key == KEY_UP) + LINES * ((key == KEY_NPAGE) - (key == KEY_PPAGE));
    }
}

static bool keep_on_screen(SCREEN *screen, client *link, const struct options *options, GError **err)
{
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    timeout(1000 * (int)(options->interval ? MIN(options->interval, LONGEST_PAUSE_SECONDS) : REFRESH_SECONDS));
    for (int top = 0, key = 0; key != 'q' && !*err && isatty(STDIN_FILENO);) {
        g_autofree char *text = draw(link, options, COLS, err);
        g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;
        key = lines ? browse(lines, &top) : 0;
    }
    endwin();
    delscreen(screen);
    return !*err;
}

int smap_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct options options = {0};
    g_autoptr(client) link =
        option_parse(&smap_syntax, arguments, &options, pool, err) ? command_open_client(err) : NULL;
    if (!link || !(options.cluster = client_cluster(link, options.cluster, err)))
        return EXIT_FAILURE;
    bool is_watched = !options.plain && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    SCREEN *screen = is_watched ? newterm(NULL, stdout, stdin) : NULL;
    bool shown = screen ? keep_on_screen(screen, link, &options, err) : print_plainly(link, &options, err);
    return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}
