/* OpenSTA 2.0.17 has two faults, which a harness of ideal cells gets round in any version.
 *
 * It replaces a pin's activity by a guess wherever an input port or a constant reaches that pin. So
 * each of those is driven by an ideal flip-flop, which also counts the energy of charging the pins.
 * And it charges a cell's rise and its fall for every toggle. So an inverter whose toggle is known
 * to take one picojoule is measured too, and the cells' internal energy is divided by what that
 * gets. */
#include "sce/mapping/timer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define HARNESS_NETLIST "harness.v"
#define SCRIPT_FILE "timer.tcl"
#define ACTIVITY_FILE "activity.txt"
#define REPORT_FILE "report.txt"
#define RESULT_MARK "stochsim_result "
enum { MOST_REPORT_MEGABYTES = 256 };

static net_id clock_of(const stochsim_module *m) {
    EACH (port, m->ports)
        if (same(port->about.name, "clock"))
            return port->nets[0];
    return NET_FLOATING;
}

static void write_cells(const mapped_part *mapped, FILE *file) {
    EACH (cell, mapped->cells) {
        fprintf(file, "\\%s %s(", cell->type, cell->name);
        EACH (pin, cell->pins)
            fprintf(file, "%s.%s(n%u)", pin == cell->pins.items ? "" : ", ", pin->name, pin->net);
        fputs(");\n", file);
    }
}

/* Returns the net on a cell's pin that a port's net follows through buffers. */
static net_id driver_of(const stochsim_module *m, const bool *is_on_pin, net_id id) {
    while (!is_on_pin[id] && m->nets.items[id].kind == BY_GATE)
        id = m->nets.items[id].in[0];
    return id;
}

/* A net is an output port if any of the part's outputs has it. */
static void write_harness(const mapped_part *mapped, const bool *is_on_pin, bool *is_output,
                          FILE *file) {
    const stochsim_module *m = mapped->module;
    EACH (port, m->ports)
        for (size_t i = 0; port->about.is_output && i < port->about.n_bits; i++)
            is_output[driver_of(m, is_on_pin, port->nets[i])] = true;
    fputs("module harness(clock", file);
    for (net_id id = NET_FLOATING + 1; id < m->nets.count; id++)
        if (is_on_pin[id] && is_output[id])
            fprintf(file, ", n%u", id);
    fputs(");\ninput clock;\nwire gauge_in, gauge_out;\n", file);
    for (net_id id = 0; id < m->nets.count; id++)
        if (is_on_pin[id])
            fprintf(file, "%s n%u;\n", is_output[id] && id > NET_FLOATING ? "output" : "wire", id);
    fputs("stochsim_input gauge_driver(.CK(clock), .Q(gauge_in));\n"
          "stochsim_gauge gauge(.A(gauge_in), .Y(gauge_out));\n",
          file);
    for (net_id id = NET_0; id <= NET_1; id++)
        if (is_on_pin[id])
            fprintf(file, "stochsim_input tie%u(.CK(clock), .Q(n%u));\n", id, id);
    EACH (port, m->ports) {
        net_id id = port->nets[0];
        if (port->about.is_output || !is_on_pin[id])
            continue;
        if (id == clock_of(m))
            fprintf(file, "stochsim_clock clock_driver(.A(clock), .Y(n%u));\n", id);
        else
            fprintf(file, "stochsim_%s port%u(.CK(clock), .Q(n%u));\n",
                    starts_with(port->about.name, "number") ? "number" : "input", id, id);
    }
    write_cells(mapped, file);
    fputs("endmodule\n", file);
}

static void write_activity(const char *cell, const char *pin, net_activity activity, FILE *file) {
    fprintf(file, "%s %s %s", cell, pin, text_of_number(activity.toggles).text);
    fprintf(file, " %s\n", text_of_number(activity.ones).text);
}

/* OpenSTA knows the clock's own. */
static void write_activities(const mapped_part *mapped, const bool *is_on_pin,
                             const net_activity *nets, FILE *file) {
    const net_activity always = {.toggles = 1, .ones = 0.5};
    net_id clock = clock_of(mapped->module);
    char name[32];
    write_activity("gauge", "A", always, file);
    write_activity("gauge", "Y", always, file);
    EACH (port, mapped->module->ports) {
        net_id id = port->nets[0];
        snprintf(name, sizeof name, "port%u", id);
        if (!port->about.is_output && is_on_pin[id] && id != clock)
            write_activity(name, "Q", nets[id], file);
    }
    EACH (cell, mapped->cells)
        EACH (pin, cell->pins)
            if (pin->net != clock)
                write_activity(cell->name, pin->name, nets[pin->net], file);
}

static stochsim_status write_design(work_folder *folder, const mapped_part *mapped,
                                    const part_activity *activity, bool *is_on_pin,
                                    stochsim_error *error) {
    FILE *file = NULL;
    EACH (cell, mapped->cells)
        EACH (pin, cell->pins)
            is_on_pin[pin->net] = true;
    TRY(work_file_create(folder, HARNESS_NETLIST, &file, error));
    write_harness(mapped, is_on_pin, is_on_pin + mapped->module->nets.count, file);
    TRY(work_file_finish(file, error));
    TRY(work_file_create(folder, ACTIVITY_FILE, &file, error));
    write_activities(mapped, is_on_pin, activity->nets, file);
    return work_file_finish(file, error);
}

static stochsim_status write_script(stochsim_cell_library *library, double number_delay_ns,
                                    stochsim_error *error) {
    FILE *file = NULL;
    TRY(work_file_create(&library->yosys.folder, SCRIPT_FILE, &file, error));
    fprintf(file, "set voltage %s\n", text_of_number(library->voltage).text);
    fprintf(file, "set number_delay %s\n%s", text_of_number(number_delay_ns).text,
            embedded_text("sce/mapping/" SCRIPT_FILE));
    return work_file_finish(file, error);
}

static stochsim_status read_report(const stochsim_cell_library *library, char *report,
                                   part_timing *timing, stochsim_error *error) {
    double *const figures[] = {&timing->delay_ns, &timing->output_delay_ns, &timing->cycle_pj,
                               &timing->leakage_mw};
    char *rest = strstr(report, RESULT_MARK);
    const char *complaint = strstr(report, "Error");
    if (!rest)
        return INVALID(error, "OpenSTA failed on %s: %.*s", library->name,
                       complaint ? (int)strcspn(complaint, "\n") : 0, complaint ? complaint : "");
    rest += strlen(RESULT_MARK);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (!rest || !parse_number(strsep(&rest, " \r\n"), figures[i]))
            return INVALID(error, "OpenSTA gave no sound figures on %s", library->name);
    return STOCHSIM_OK;
}

stochsim_status time_part(stochsim_cell_library *library, const mapped_part *mapped,
                          const part_activity *activity, double number_delay_ns,
                          part_timing *timing, stochsim_error *error) {
    enum { NOT_FOUND = 127 };
    static const char *const WORDS[] = {"sta",   "-no_splash", "-no_init",
                                        "-exit", SCRIPT_FILE,  NULL};
    work_folder *folder = &library->yosys.folder;
    TRY(open_work_folder(library, error));
    bool *marks = calloc(2 * mapped->module->nets.count, sizeof *marks);
    stochsim_status status =
        marks ? write_design(folder, mapped, activity, marks, error) : NO_MEMORY(error);
    free(marks);
    TRY(status);
    TRY(write_script(library, number_delay_ns, error));
    int outcome = 0;
    TRY(work_folder_run(folder, WORDS, yosys_whole_limits(&library->yosys), REPORT_FILE, "log.txt",
                        &outcome, error));
    if (outcome > 0 && WIFEXITED(outcome) && WEXITSTATUS(outcome) == NOT_FOUND)
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "delay and energy need OpenSTA, and sta is not on the PATH; Debian's package "
                    "is opensta");
    file_contents report;
    TRY(work_file_read(folder, REPORT_FILE, MOST_REPORT_MEGABYTES, &report, error));
    status = read_report(library, report.bytes, timing, error);
    free(report.bytes);
    return status;
}
