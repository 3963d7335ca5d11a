#include "apps/cli/base/progress.h"

#include "sim/support/support.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_bool is_on_screen;

void progress_show(double share_done) {
    enum { BAR_WIDTH = 30 };
    static const char FULL[] = "##############################";
    static double started, next_time;
    static bool is_terminal;
    double time = seconds_now(), done = MIN(share_done, 1);
    if (started == 0) {
        is_terminal = isatty(STDERR_FILENO);
        started = time;
        next_time = time + (is_terminal ? 0.5 : 5);
    }
    if (time < next_time || done <= 0)
        return;
    next_time = time + (is_terminal ? 0.1 : 30);
    long left = (long)MIN((time - started) * (1 - done) / done + 0.5, 1e9);
    fprintf(stderr, "%s[%-*.*s] %3.0f%%  %ld:%02ld:%02ld left%s", is_terminal ? "\r" : "",
            BAR_WIDTH, (int)(done * BAR_WIDTH), FULL, 100 * done, left / 3600, left / 60 % 60,
            left % 60, is_terminal ? "\033[K" : "\n");
    is_on_screen = is_terminal;
}

void progress_clear(void) {
    if (atomic_exchange(&is_on_screen, false))
        fputs("\r\033[K", stderr);
}
