/* Every command, and every flag: the library's settings, and those listed here. The help, the
 * manual page and the shell's completion come from them. */
#include "apps/cli/commands.h"

enum {
    PICTURES = FOR_SEGMENT | FOR_FILTER,
    JOBS = PICTURES | FOR_EVAL,
    ONE_LANE = FOR_TRACE | FOR_EXPORT,
    CIRCUITS = JOBS | ONE_LANE | FOR_SHOW | FOR_COST,
    FAULTS = JOBS | ONE_LANE
};

/* A row here replaces the library's setting of the same name, for the commands that it lists. */
static const flag_spec OWN_FLAGS[] = {
    {"output", "DIR", FOR_PLAIN_PICTURES | FOR_EXPORT, "write the files into this folder; also -o"},
    {"output", "DIR", FOR_PICTURE_SWEEP,
     "keep every picture, in folders named after the settings; also -o"},
    {"output", "DIR", FOR_COST,
     "with --liberty, write the mapped lane and its switching there; also -o"},
    {"overwrite", NULL, FOR_PLAIN_PICTURES | FOR_EXPORT | FOR_COST,
     "replace files in that folder even if stochsim did not write them"},
    {"output", "FILE", FOR_APPROXIMATE, "write the circuit to this Lua file; also -o"},
    {"overwrite", NULL, FOR_APPROXIMATE, "replace that file even if stochsim did not write it"},
    {"csv", "FILE", JOBS | FOR_TRACE | FOR_COST | FOR_BENCH | FOR_APPROXIMATE,
     "write rows to this file, or with - to standard output"},
    {"circuit", "NAME", FOR_SEGMENT,
     "fsm (default), xor, binary, kde, kde-binary, background, background-binary, or a Lua or "
     "Verilog file"},
    {"circuit", "FORM", CIRCUITS & ~FOR_SEGMENT,
     "a built-in filter's form: stochastic (default), binary, or xor for edges"},
    {"length", "N", FOR_TRACE, "cycles (default: as many as --bits gives, or 64)"},
    {"set", "NAME=VALUE", CIRCUITS, "a parameter of the circuit; may be repeated"},
    {"data", "NAME=FILE", CIRCUITS, "a CSV file of weights or another table; may be repeated"},
    {"top", "NAME", CIRCUITS,
     "the module to take from a Verilog, BLIF or JSON file (default: the one that no other uses)"},
    {"include", "PATH", CIRCUITS,
     "a further file of a Verilog design, or a folder that has some; may be repeated"},
    {"liberty", "FILE", CIRCUITS & ~FOR_COST,
     "the cell library that a Verilog netlist uses; in a sweep, also for area and energy"},
    {"clock", "NAME", CIRCUITS, "its clock (default: the input that clocks its flip-flops)"},
    {"reset", "NAME", CIRCUITS,
     "its reset, also as NAME=0 for the active level, or none (default: rst, reset_n and the "
     "like)"},
    {"threshold", "T", CIRCUITS & ~FOR_FILTER,
     "short for --set threshold=T: the largest still difference (default 25)"},
    {"states", "N", CIRCUITS, "short for --set states=N (default 32 for fsm)"},
    {"history", "N", CIRCUITS & ~FOR_FILTER,
     "short for --set history=N: earlier frames in kde (default 32)"},

    {"background", "FILE", FOR_SEGMENT,
     "compare every frame with this picture, or start kept values from it"},
    {"truth", "DIR", FOR_SEGMENT, "score against true masks, paired with frames by number"},
    {"truth", "PATH", FOR_FILTER, "score against a clean picture, or a folder of them"},
    {"keep-order", NULL, PICTURES, "take the files as given, not in numeric order"},
    {"video", "FILE", FOR_PLAIN_PICTURES,
     "write the results as a video, such as masks.mp4; needs FFmpeg"},
    {"video-rate", "N", FOR_PLAIN_PICTURES,
     "its frames a second (default: the input video's, or 25)"},
    {"overlay", NULL, FOR_PLAIN_MASKS,
     "draw over the frames: found in blue, false in red, missed in yellow"},
    {"curve", "FILE", FOR_PLAIN_MASKS,
     "write precision and recall at every threshold on the output's count, as CSV"},
    {"resume", NULL, FOR_PLAIN_PICTURES, "go on from the last finished frame of this same command"},

    {"in", "NAME=VALUE", FOR_EVAL | ONE_LANE | FOR_COST,
     "input values, as in a=0.25,b=0.5; a glob such as '*=0.5' sets many"},
    {"inputs", "FILE", FOR_EVAL | FOR_COST, "a CSV file with a column for each input"},
    {"bits", "WIRE=BITS", FOR_TRACE, "replace a wire by these bits, repeated, as in a=0110"},
    {"wires", "LIST", FOR_TRACE, "the wires to show: names or globs, joined by + or commas"},
    {"vcd", "FILE", FOR_TRACE, "write a waveform file, or with - to standard output"},
    {"stats", "FILE", FOR_TRACE, "write each pair of wires' statistics as CSV"},
    {"synthesise", NULL, FOR_COST, "also count gates and flip-flops with Yosys"},
    {"sites", NULL, FOR_SHOW, "list the fault sites"},
    {"dot", NULL, FOR_SHOW, "draw the circuit for Graphviz"},

    {"error", "E", FOR_APPROXIMATE, "the largest relative error of the fit (default 0.02)"},
    {"method", "NAME", FOR_APPROXIMATE, "gates, resc or fsm (default: whichever is smallest)"},
    {"degree", "N", FOR_APPROXIMATE, "of resc (default: the least that meets the error)"},
    {"states", "N", FOR_APPROXIMATE, "of fsm (default: the fewest that meet the error)"},
    {"domain", "LOW..HIGH", FOR_APPROXIMATE,
     "of the variables, or one for each, joined by commas (default 0..1)"},
    {"objective", "NAME", FOR_APPROXIMATE,
     "core for the least core area (default), or whole to count the generators too"},

    {"source", "KIND", FOR_SEARCH,
     "the sources to start from (default lfsr, or sobol to vary dimension or shift)"},

    {"points", "FILE", FOR_SWEEP, "a CSV file with a combination of settings in each row"},
    {"resume", NULL, FOR_SWEEP, "add the rows that the --csv file lacks"},
    {"overwrite", NULL, FOR_SWEEP,
     "replace the --csv file, and pictures in -o that stochsim did not write"},
    {"cost", NULL, FOR_SWEEP, "add estimates of gates, flip-flops and switching"},
    {"upsets", NULL, FOR_SWEEP, "inject single upsets in each combination, and write their totals"},
    {"sheet", "FILE", FOR_PICTURE_SWEEP, "draw a contact sheet across two swept settings, as PNG"},
    {"sheet-frame", "N", FOR_PICTURE_SWEEP,
     "the position of the frame that it shows (default: the last)"},
    {"memory", "MB", FOR_PICTURE_STUDY, "keep decoded frames up to this size (default 1024)"},
    {"map", "FILE", FOR_UPSETS, "draw the mean error by site and cycle, as PNG"},

    {"case", "LIST", FOR_BENCH, "elements and circuits to time (default: a study of them all)"},
    {"layer", "LIST", FOR_BENCH,
     "time layers of networks instead: apc, ugemm, hybrid, apc-3x3x3, hybrid-3x3x3, "
     "apc-one-sample, hybrid-one-picture or all"},
    {"engine", "LIST", FOR_BENCH, "engines to time (default: all that this machine has)"},
    {"threads", "LIST", FOR_BENCH, "thread counts for openmp"},
    {"length", "LIST", FOR_BENCH, "cycles (default 1024)"},
    {"size", "LIST", FOR_BENCH, "frame sizes, such as 320x240,1920x1080"},
    {"frames", "N", FOR_BENCH,
     "frames in a run (default 1, or on a GPU enough for 16 million lanes), or a layer's samples"},
    {"source", "LIST", FOR_BENCH, "sources (default random)"},
    {"fault-rate", "LIST", FOR_BENCH, "flip rates on the default sites (default 0)"},
    {"repeats", "N", FOR_BENCH, "runs, of which the median counts (default 3)"},
    {"without", "NAME", FOR_BENCH,
     "switch off merging, hoisting, carry-save, wide-loads, batching, ladders or tensor-cores"},
    {"engine", "NAME", FOR_SELFTEST,
     "check only this engine; opencl then checks every result, which takes longer"},
    {"print", NULL, FOR_SELFTEST, "print the reference engine's digests, and check nothing"}};

static const unsigned COMMANDS_OF_SCOPE[] = {[STOCHSIM_FOR_BUILDING] = CIRCUITS,
                                             [STOCHSIM_FOR_NUMBERS] = CIRCUITS,
                                             [STOCHSIM_FOR_RUNS] = FAULTS,
                                             [STOCHSIM_FOR_POINTS] = FOR_EVAL,
                                             [STOCHSIM_FOR_ROWS] = FOR_EVAL_ROWS,
                                             [STOCHSIM_FOR_FRAMES] = PICTURES,
                                             [STOCHSIM_FOR_MASKS] = FOR_SEGMENT,
                                             [STOCHSIM_FOR_FILTERS] = FOR_FILTER,
                                             [STOCHSIM_FOR_ENGINES] = JOBS | FOR_APPROXIMATE,
                                             [STOCHSIM_FOR_UPSETS] = FOR_UPSETS | FOR_SWEEP,
                                             [STOCHSIM_FOR_COSTS] =
                                                 FOR_COST | FOR_SWEEP | FOR_APPROXIMATE,
                                             [STOCHSIM_FOR_SEARCH] = FOR_SEARCH};

/* Commands that take a setting beyond its scope. */
static const struct {
    const char *name;
    unsigned commands;
} FURTHER_USES[] = {{"seed", FOR_COST | FOR_SHOW | FOR_APPROXIMATE},
                    {"source", FOR_APPROXIMATE},
                    {"length", FOR_APPROXIMATE},
                    {"fault-sites", FOR_SHOW},
                    {"clean", FOR_COST},
                    {"grid", FOR_COST},
                    {"threads", FOR_COST},
                    {"trials", FOR_SWEEP | FOR_SENSITIVITY | FOR_UPSETS | FOR_SEARCH},
                    {"device", FOR_BENCH},
                    {"vector", FOR_BENCH}};

static const char *help_of(const stochsim_setting *setting) {
    const char *help = setting->help;
    if (!setting->value_name)
        return help;
    if (!setting->choices)
        return KEPT_TEXT("%s (default %s)", help, setting->usual);
    help = KEPT_TEXT("%s (default)", setting->usual);
    for (const char *const *choice = setting->choices + 1; *choice; choice++)
        help = KEPT_TEXT("%s%s%s", help, choice[1] ? ", " : " or ", *choice);
    return KEPT_TEXT("%s: %s", setting->help, help);
}

static flag_spec flag_of(const stochsim_setting *setting) {
    unsigned commands = COMMANDS_OF_SCOPE[setting->scope];
    for (size_t i = 0; i < COUNT_OF(FURTHER_USES); i++)
        commands |= same(FURTHER_USES[i].name, setting->name) ? FURTHER_USES[i].commands : 0;
    for (size_t i = 0; i < COUNT_OF(OWN_FLAGS); i++)
        commands &= same(OWN_FLAGS[i].name, setting->name) ? ~OWN_FLAGS[i].commands : ~0U;
    return (flag_spec){setting->name, setting->value_name, commands, help_of(setting)};
}

const flag_spec *all_flags(void) {
    static LIST(flag_spec) flags;
    if (flags.count)
        return flags.items;
    for (size_t i = 0; i < COUNT_OF(OWN_FLAGS); i++)
        PUSH(flags, OWN_FLAGS[i]);
    for (size_t i = 0; stochsim_setting_at(i); i++)
        if (!stochsim_setting_at(i)->is_for_programs)
            PUSH(flags, flag_of(stochsim_setting_at(i)));
    PUSH(flags, (flag_spec){"help", NULL, FOR_ANY, "show this help"});
    PUSH(flags, (flag_spec){0});
    return flags.items;
}

const command COMMANDS[] = {
    {"segment", "FRAME...", "find what moves in a sequence of frames, or in a video",
     "stochsim segment frames/*.png -o masks --length 4096",
     FOR_SEGMENT | FOR_PLAIN_PICTURES | FOR_PLAIN_MASKS, .run = command_segment},
    {"filter", "edges|median|contrast|gamma|FILE.lua IMAGE...", "filter pictures",
     "stochsim filter edges photo.png -o edges --circuit xor", FOR_FILTER | FOR_PLAIN_PICTURES,
     .run = command_filter},
    {"eval", "CIRCUIT", "measure an element's or a circuit's error",
     "stochsim eval mul --grid 16 --length 256 --source sobol", FOR_EVAL | FOR_EVAL_ROWS,
     .run = command_eval},
    {"sweep", "segment|filter|eval ...",
     "run a job over lists of settings (1,2,5) and ranges (64..8192, 0..1:0.1)",
     "stochsim sweep segment frames --circuit fsm,binary --length 64..1024 --fault-rate 0,0.01 "
     "--csv out.csv",
     FOR_SWEEP, .study = command_sweep},
    {"sensitivity", "segment|filter|eval ...",
     "rank fault sites by the error that they cause, by default at a rate of 0.01",
     "stochsim sensitivity segment frames --fault-rate 0.05 --length 1024", FOR_SENSITIVITY,
     .study = command_sensitivity},
    {"upsets", "segment|filter|eval ...",
     "inject one fault at each site and cycle, and see what it changes",
     "stochsim upsets eval stanh --in x=0.2 --length 256 --fault-sites all", FOR_UPSETS,
     .study = command_upsets},
    {"search", "segment|filter|eval ...", "try many sets of sources, and rank them",
     "stochsim search eval mul --grid 256 --source lfsr:width=8 --length 255 --vary "
     "seed,taps,order",
     FOR_SEARCH, .study = command_search},
    {"approximate", "FORMULA", "make a circuit for a function of x, y and z",
     "stochsim approximate 'math.sin(x)' --error 0.02 -o sine.lua", FOR_APPROXIMATE,
     .run = command_approximate},
    {"trace", "CIRCUIT", "show one lane's wires, cycle by cycle",
     "stochsim trace mul --in a=0.25,b=0.5 --length 32", FOR_TRACE, .run = command_trace},
    {"list", "[elements|sources|circuits]", "list what is built in", "stochsim list elements", 0,
     .run = command_list},
    {"show", "NAME", "print an element's help or a circuit's file", "stochsim show fsm > mine.lua",
     FOR_SHOW, .run = command_show},
    {"export", "CIRCUIT -o DIR", "write Verilog and a test bench",
     "stochsim export fsm -o verilog --source lfsr:steps=16 --length 256", FOR_EXPORT,
     .run = command_export},
    {"cost", "CIRCUIT", "estimate gates, or find area, delay and energy on a cell library",
     "stochsim cost fsm --source lfsr:steps=16", FOR_COST, .run = command_cost},
    {"devices", "", "list the CPU's vector paths and the OpenCL devices", "stochsim devices", 0,
     .run = command_devices},
    {"bench", "", "time the engines", "stochsim bench --case fsm --engine single --size 320x240",
     FOR_BENCH, .run = command_bench},
    {"selftest", "", "check this machine's engines against known results",
     "stochsim selftest --engine single", FOR_SELFTEST, .run = command_selftest},
    {0}};
