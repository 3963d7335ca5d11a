# The script for OpenSTA. timer.c sets `voltage` and `number_delay` before it, and explains the harness.
proc arc {from kind delay} {
    set tables {}
    foreach {table value} [list cell_rise $delay cell_fall $delay rise_transition 0 fall_transition 0] {
        append tables "${table}(scalar) { values(\"$value\"); }\n"
    }
    return "timing() { related_pin : \"$from\"; $kind; $tables }"
}

proc flip_flop {name delay} {
    return "cell($name) {
        ff(IQ, IQN) { next_state : \"IQ\"; clocked_on : \"CK\"; }
        pin(CK) { direction : input; capacitance : 0; clock : true; }
        pin(Q) { direction : output; function : \"IQ\"; [arc CK {timing_type : rising_edge} $delay] } }"
}

proc gate {name function sense power} {
    return "cell($name) {
        pin(A) { direction : input; capacitance : 0; }
        pin(Y) { direction : output; function : \"$function\"; [arc A "timing_sense : $sense" 0] $power } }"
}

set one_picojoule {internal_power() { related_pin : "A"; rise_power(scalar) { values("1"); } fall_power(scalar) { values("1"); } }}
set file [open harness.lib w]
puts $file "library(stochsim_harness) {
    delay_model : table_lookup; time_unit : \"1ns\"; voltage_unit : \"1V\"; capacitive_load_unit(1, pf);
    leakage_power_unit : \"1nW\"; nom_voltage : $voltage;
    operating_conditions(usual) { voltage : $voltage; } default_operating_conditions : usual;"
foreach edge {rise fall} {
    foreach {threshold percent} {input 50 output 50 slew_lower 20 slew_upper 80} {
        puts $file "${threshold}_threshold_pct_$edge : $percent;"
    }
}
puts $file [flip_flop stochsim_input 0]
puts $file [flip_flop stochsim_number $number_delay]
puts $file [gate stochsim_clock A positive_unate {}]
puts $file [gate stochsim_gauge !A negative_unate $one_picojoule]
puts $file "}"
close $file

read_liberty cells.lib
read_liberty harness.lib
read_verilog harness.v
link_design harness
set_cmd_units -time ns
# Single precision holds a slack of this size to a tenth of a picosecond.
set period 1000.0
create_clock -name clock -period $period [get_ports clock]
set_output_delay 0 -clock clock [all_outputs]
set ties [get_pins -quiet tie*/CK]
if {[llength $ties]} { set_false_path -from $ties }

proc delay_of {period ends} {
    set delay 0
    foreach end $ends { set delay [expr {max($delay, $period - [$end slack] * 1e9)}] }
    return $delay
}
set delay [delay_of $period [find_timing_paths -path_delay max]]
set output_delay 0
if {[llength [all_outputs]]} {
    set output_delay [delay_of $period [find_timing_paths -path_delay max -to [all_outputs]]]
}

# The public command is broken in 2.0.17. Later versions have changed the unit of the inner one.
set has_command [llength [info commands sta::get_pins_error]]
set has_command [expr {$has_command || [string first get_pins_error [info body sta::set_power_activity]] < 0}]
set file [open activity.txt]
while {[gets $file line] > 0} {
    lassign $line cell name toggles ones
    set pin [sta::find_pin $cell/$name]
    if {$has_command} {
        set_power_activity -pins $pin -activity $toggles -duty $ones
    } else {
        sta::set_power_pin_activity $pin $toggles $ones
    }
}

# Watts times the period in nanoseconds, times 1,000, are picojoules.
set gauge [expr {[lindex [sta::instance_power [get_cells gauge] [sta::cmd_corner]] 0] * $period * 1e3}]
lassign [sta::design_power [sta::cmd_corner]] internal switching leakage
set energy [expr {max($internal * $period * 1e3 / $gauge - 1, 0) + $switching * $period * 1e3}]
puts [format "stochsim_result %.3f %.3f %.6g %.6g" $delay $output_delay $energy [expr {$leakage * 1e3}]]
