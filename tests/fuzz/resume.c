/* The input is a CSV file that a sweep, or `segment`, is told to resume. A file that is refused
 * must stay as it was, and one that is finished must be accepted again.
 *
 * The command ends its process at a bad file, so it runs in a child, which hands back what it has
 * covered. */
#define main run_program
#include "apps/cli/main.c" /* NOLINT(*-suspicious-include) */
#undef main

#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*): the linker's names for libFuzzer's counters. */
extern uint8_t __start___sancov_cntrs[], __stop___sancov_cntrs[];
#define COUNTERS __start___sancov_cntrs
#define N_COUNTERS ((size_t)(__stop___sancov_cntrs - __start___sancov_cntrs))

enum { EXIT_REFUSED = 3 }; /* A sanitizer's is 1. */

static const char SWEEP[] = "sweep eval mul --in a=0.1,b=0.5 --length 2,3 --source lfsr "
                            "--fault-rate 0,0.125 --engine single --csv rows.csv --resume";
static const char SEGMENT[] = "segment 0.pgm 1.pgm 0.pgm --circuit xor --length 2 --engine single "
                              "--csv rows.csv --resume";

static char folder[] = "/tmp/stochsim-fuzz-XXXXXX";
static uint8_t *childs_counters;

static void write_file(const char *name, const void *bytes, size_t n_bytes) {
    char *path = format_text("%s/%s", folder, name);
    FILE *file = present(fopen(path, "wb"));
    EXPECT(fwrite(bytes, 1, n_bytes, file) == n_bytes && fclose(file) == 0);
    free(path);
}

static file_contents read_rows(void) {
    char *path = format_text("%s/rows.csv", folder);
    FILE *file = present(fopen(path, "rb"));
    file_contents rows;
    EXPECT(read_rest(file, 1, &rows, NULL) == STOCHSIM_OK);
    fclose(file);
    free(path);
    return rows;
}

static void remove_folder(void) {
    static const char *const NAMES[] = {"0.pgm", "1.pgm", "rows.csv", ""};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        remove(KEPT_TEXT("%s/%s", folder, NAMES[i]));
}

static void prepare(void) {
    childs_counters =
        mmap(NULL, N_COUNTERS, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(childs_counters != MAP_FAILED && mkdtemp(folder) && atexit(remove_folder) == 0);
    write_file("0.pgm", "P5 2 1 255\nAz", 13);
    write_file("1.pgm", "P5 2 1 255\nzz", 13);
}

static void end_as_refused(void) {
    memcpy(childs_counters, COUNTERS, N_COUNTERS);
    _exit(EXIT_REFUSED);
}

static _Noreturn void be_child(const char *line) {
    text_list words = {0};
    for (char *rest = KEPT_TEXT("%s", line); rest;)
        PUSH(words, strsep(&rest, " "));
    EXPECT(chdir(folder) == 0 && freopen("/dev/null", "w", stdout));
    mute_notes(true);
    before_dying(end_as_refused);
    int status = dispatch(words.items, words.count);
    memcpy(childs_counters, COUNTERS, N_COUNTERS);
    _exit(status);
}

static bool is_accepted(const char *line) {
    int outcome = 0;
    pid_t child = fork();
    if (!child)
        be_child(line);
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR)
        continue;
    EXPECT(WIFEXITED(outcome) && (!WEXITSTATUS(outcome) || WEXITSTATUS(outcome) == EXIT_REFUSED));
    memcpy(COUNTERS, childs_counters, N_COUNTERS);
    return !WEXITSTATUS(outcome);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    if (!childs_counters)
        prepare();
    const char *line = n_bytes && *bytes == 'f' ? SEGMENT : SWEEP;
    write_file("rows.csv", bytes, n_bytes);
    if (is_accepted(line)) {
        EXPECT(is_accepted(line));
        return 0;
    }
    file_contents left = read_rows();
    EXPECT(left.n_bytes == n_bytes && memcmp(left.bytes, bytes, n_bytes) == 0);
    free(left.bytes);
    return 0;
}
