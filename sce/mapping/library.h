/* A cell library, and what Yosys and OpenSTA have made of it. */
#ifndef SCE_MAPPING_LIBRARY_H
#define SCE_MAPPING_LIBRARY_H

#include "sce/mapping/part.h"
#include "sce/modules/module.h"
#include "sce/modules/yosys.h"
#include "sim/support/name_set.h"

typedef struct {
    const char *name;
    net_id net; /* NET_0 and NET_1 are constants. */
    bool is_output;
} cell_pin;

typedef struct {
    const char *name, *type;
    LIST(cell_pin) pins;
} mapped_cell;

/* A part as Yosys has mapped it. All is in its module's memory. */
typedef struct {
    uint64_t digest;         /* Of the part's Verilog. */
    stochsim_module *module; /* The cells' logic. Its order has the net of every pin. */
    LIST(mapped_cell) cells;
    double area;
    const char *verilog;
} mapped_part;

/* What a part was found to take, on some inputs. */
typedef struct {
    uint64_t key;
    stochsim_mapped_cost cost;
    double output_delay_ns;
} known_cost;

struct stochsim_cell_library {
    arena memory;
    const char *name, *text;
    uint64_t digest;
    double voltage;
    yosys_session yosys;
    LIST(mapped_part) parts; /* The latest few. */
    LIST(known_cost) costs;
};

/* Makes the tools' folder, with the library's file, unless it is there. No public call leaves it
 * open, so a library may be kept while its process forks. */
stochsim_status open_work_folder(stochsim_cell_library *library, stochsim_error *error);
void close_work_folder(stochsim_cell_library *library);

/* Maps a part, unless that has been done. *mapped lasts until the next call. */
stochsim_status map_part(stochsim_cell_library *library, const hardware_part *part,
                         const mapped_part **mapped, stochsim_error *error);

#endif
