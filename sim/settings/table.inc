/* Every setting: SETTING(C type, member of `settings`, name, scope, what else a setting_row has).
 * The rows give the command's flags, help and completion, and the tables' columns in this order.
 *
 * A choice's C type is an enum in the order of its choices. stochsim/options.h explains the scopes
 * and the members of .about. A sweep changes a setting of greater depth faster. `.applies` names a
 * test in settings.c; where that is false, the setting's cell is empty. */

SETTING(number_source, source, "source", BUILDING,
        TEXT("KIND", "random", "shared, lfsr, sobol, ...; with options, lfsr:width=8; one for each source, lfsr/copy:of=1:delay=2"),
        SWEPT("source", 20), .applies = uses_run_source, .parse = parse_source_list)
SETTING(uint32_t, length, "length", NUMBERS,
        WHOLE("N", "8192", 1, STOCHSIM_MAX_LENGTH, "cycles, from 1 to 2^30"), SWEPT("length", 100))
SETTING(protection, protect, "protect", NUMBERS,
        TEXT("HOW", "none", "tmr for three copies and a voter, or repeat:N for N runs and a vote"),
        SWEPT("protect", 35), .parse = parse_protection)

SETTING(fault_model, fault_model, "fault-model", RUNS,
        CHOICE("MODEL", "what a fault does", "flip", "set", "clear", "stuck0", "stuck1", "burst"),
        SWEPT("fault_model", 40))
SETTING(double, fault_rate, "fault-rate", RUNS,
        NUMBER("P", "0", 0, 1, "the probability of a fault"),
        SWEPT("fault_rate", 70), .parse = parse_fault_rate)
SETTING(const char *, fault_sites, "fault-sites", RUNS,
        TEXT("SITES", "default", "names, globs, inputs, wire, state, counter, all, source, value or gate, joined by +; NAME@0.1 scales its rate"),
        SWEPT("fault_sites", 50))
SETTING(bool, is_one_chip, "fault-scope", RUNS,
        CHOICE("SCOPE", "what has stuck faults of its own; a chip is all lanes of a trial", "lane", "chip"),
        SWEPT("fault_scope", 55))
SETTING(double, burst_length, "burst-length", RUNS,
        NUMBER("N", "8", 1, 1000000000, "the mean cycles in a burst"),
        SWEPT("burst_length", 60), .applies = has_bursts)
SETTING(bool, allows_empty_classes, "empty-classes", RUNS,
        CHOICE("RULE", "whether fault-sites may name a class that the circuit lacks", "refuse", "allow"),
        .about.is_for_programs = true)
SETTING(uint64_t, seed, "seed", RUNS,
        WHOLE("N", "1", 0, UINT64_MAX, "chooses all random numbers"), SWEPT("seed", 80))

SETTING(uint32_t, grid, "grid", POINTS,
        WHOLE("N", "auto", 1, 1 << 16, "every combination of the probabilities i / N; 16 if no input is given"),
        SWEPT("grid", 10))
SETTING(bool, is_signal, "signal", POINTS,
        SWITCH("take the points as successive samples, with state and sources running on"),
        OPTIONAL_COLUMN("signal"))
SETTING(bool, keeps_trials_apart, "summaries", ROWS,
        CHOICE("OF", "what a summary row covers", "all-trials", "each-trial"), .about.is_for_programs = true)
SETTING(uint32_t, n_trials, "trials", POINTS, WHOLE("N", "1", 1, UINT32_MAX, "independent repeats"))
SETTING(uint32_t, trial, "trial", RUNS,
        WHOLE("K", "0", 0, UINT32_MAX, "the trial, or the first of several"), .about.sweep_depth = 90)
SETTING(unsigned, rows, "rows", ROWS, CHOICE("KIND", "what a row is (in a sweep, a summary unless given)", "point", "trial", "summary"))

SETTING(uint32_t, first_frame, "first-frame", FRAMES,
        WHOLE("N", "0", 0, UINT32_MAX, "the first frame's position in a longer sequence"),
        .about.column = "first_frame")
SETTING(uint32_t, black_level, "black-level", FRAMES,
        WHOLE("N", "0", 0, UINT16_MAX - 1, "the sample that is black in files deeper than 8 bits"),
        OPTIONAL_COLUMN("black_level"))
SETTING(uint32_t, white_level, "white-level", FRAMES,
        WHOLE("N", "none", 1, UINT16_MAX, "the sample that is white in files deeper than 8 bits, such as 4095"),
        .about.column = "white_level")
SETTING(const char *, truth_moving, "truth-moving", MASKS,
        TEXT("LEVELS", "auto", "what moves in a true mask: 255, 1..255, ff0000 or colours, joined by +"),
        OPTIONAL_COLUMN("truth_moving"))
SETTING(const char *, truth_unscored, "truth-unscored", MASKS,
        TEXT("LEVELS", "auto", "what is not scored in a true mask, in the same form, or none"),
        OPTIONAL_COLUMN("truth_unscored"))
SETTING(const char *, clean, "clean", MASKS,
        TEXT("STAGES", "none", "pass each mask through majority:N, open:N, close:N, erode:N, dilate:N or a circuit's file, joined by +"),
        SWEPT_OPTIONAL("clean", 30))
SETTING(bool, shows_share, "gray", MASKS, SWITCH("write each pixel's share of ones in place of the mask"))
SETTING(bool, is_colour, "colour", FILTERS, SWITCH("filter red, green and blue, each on its own"),
        OPTIONAL_COLUMN("colour"))

SETTING(bool, tries_both_stucks, "stuck-at", UPSETS,
        SWITCH("hold each site at 0 and then at 1, in place of the fault model"))
SETTING(uint32_t, n_sampled_upsets, "sample", UPSETS,
        WHOLE("N", "auto", 1, UINT32_MAX, "the most upsets of a fault model in a trial; auto is all, or a million of more than ten million"))
SETTING(const char *, liberty, "liberty", COSTS,
        TEXT("FILE", "none", "a cell library in Liberty format, or osu018, for area, delay and energy"),
        SWEPT_OPTIONAL("liberty", 31))
SETTING(double, period_ns, "period", COSTS,
        NUMBER("NS", "0", 0, 1000000000, "the clock's period on that library; 0 is the shortest that works"),
        SWEPT_OPTIONAL("period", 75))
SETTING(uint32_t, n_sharing_lanes, "lanes", COSTS,
        WHOLE("N", "1", 1, UINT32_MAX, "the lanes that share the cost of one set of sources"))

SETTING(uint32_t, n_candidates, "candidates", SEARCH,
        WHOLE("N", "1000", 1, 1 << 20, "the most sets of sources to try"))
SETTING(const char *, vary, "vary", SEARCH,
        TEXT("LIST", "auto", "what a search varies: seed, taps, order, invert, delay, dimension, shift or share"))
SETTING(const char *, strategy, "strategy", SEARCH,
        CHOICE("NAME", "how they are chosen; random only draws, for a baseline", "auto", "random"),
        .parse = keep_choice)
SETTING(const char *, score, "score", SEARCH,
        TEXT("COLUMN", "auto", "the column that ranks them, such as max_error or truth_f1"))

SETTING(const char *, engine, "engine", ENGINES,
        CHOICE("NAME", "what runs the circuit", "auto", "reference", "single", "openmp", "opencl"),
        .parse = keep_choice)
SETTING(unsigned, n_threads, "threads", ENGINES,
        WHOLE("N", "auto", 1, MAX_THREADS, "threads to use; auto is all that are allowed"))
SETTING(const char *, device, "device", ENGINES,
        TEXT("NAME", "auto", "an OpenCL device, by part of its name or its number in `devices`"))
SETTING(const char *, vector, "vector", ENGINES,
        CHOICE("PATH", "the CPU's code", "auto", "baseline", "avx2", "avx512", "scalar"), .parse = keep_choice)
SETTING(uint32_t, local_rank, "local-rank", ENGINES,
        WHOLE("K", "0", 0, UINT32_MAX, "by this, processes take turns among GPUs"), .about.is_for_programs = true)
SETTING(bool, launches_alone, "launches", ENGINES,
        CHOICE("HOW", "a device's; one-by-one is slower, but times the kernel alone", "overlapped", "one-by-one"),
        .about.is_for_programs = true)
SETTING(bool, works_between_runs, "between-runs", ENGINES,
        CHOICE("HOW", "with work, a device starts and compiles on; free the engine before exit", "rest", "work"),
        .about.is_for_programs = true)
SETTING(optimisation_off, without, "without", ENGINES,
        CHOICE("NAME", "an optimisation to switch off", "nothing", "merging", "hoisting", "carry-save",
               "wide-loads", "batching", "ladders", "tensor-cores"), .about.is_for_programs = true)
