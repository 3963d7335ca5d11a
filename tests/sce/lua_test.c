#include "tests/support.h"

#include <string.h>

typedef struct {
    const char *script, *message;
} refusal;

static void expect_refusals(const refusal *cases, size_t n_cases) {
    for (size_t i = 0; i < n_cases; i++) {
        stochsim_error error = {"it was accepted"};
        cr_expect_null(try_build(cases[i].script, "", &error), "%s", cases[i].script);
        cr_expect(strstr(error.message, cases[i].message), "%s: %s", cases[i].script,
                  error.message);
    }
}

Test(lua, mistakes_are_located_and_explained) {
    static const refusal CASES[] = {
        {"\nlocal y = stanhh(sng(0.5))",
         "test.lua:2: unknown element or name 'stanhh'; did you mean 'stanh'?"},
        {"\n\nmux(sng(0.5), sng(0.5))", "test.lua:3: mux needs 3 inputs (a, b, sel), got 2"},
        {"mul(sng(0.5), sng(0.5), sng(0.5))", "mul needs 2 inputs (a, b), got 3"},
        {"stanh(sng(0.5), {state = 4})",
         "test.lua:1: stanh: unknown parameter 'state'; did you mean 'states'?"},
        {"abs(sng(0.5), 6)", "test.lua:1: abs: states must be a multiple of 4, not 6"},
        {"local y = sng(0.5) & sng(0.5)\ny:set(y)",
         "test.lua:2: only a register() can be set; setting another wire could make a loop with no "
         "delay"},
        {"local y\ny = sng(0.5) & y", "loop with no delay"},
        {"\nlocal q = register()\noutput('y', q)", "test.lua:2: this register is never set"},
        {"output('y', input('a') & sng(0.5))", "sng() makes a stream of it"},
        {"output('y', sng(0.5) * sng(0.5))", "use elements such as mul"},
        {"sng(1.5)", "from 0 to 1, not 1.5"},
        {"local a = sng(0.5)", "test.lua: the circuit has no output"},
        {"wire('a', sng(0.5)) wire('a', sng(0.5))", "already named 'a'"},
        {"\nlocal x = = 1 ", "test.lua:2: unexpected symbol"},
        {"input(\xe2\x80\x9c"
         "a\xe2\x80\x9d)",
         "curly quote"},
        {"data('w')", "--data w=FILE.csv"},
        {"source('lfsr', {width = 8, seed = 0})", "lfsr seed must be"},
        {"source('lfsr', {width = 8, seed = 256})", "does not fit width 8"},
        {"source('lfsr', {width = 8, taps = {7, 6}})", "must equal the width"},
        {"for i = 1, 8 do output('y' .. i, sng(0.5, source('lfsr', {width = 3}))) end",
         "only 7 distinct seeds"},
        {"permute(source(), {1, 1})", "each of 1 to n once"},
        {"error({})", "test.lua:1: the script raised an error"},
    };
    expect_refusals(CASES, COUNT_OF(CASES));
}

Test(lua, a_script_cannot_reach_outside) {
    static const refusal CASES[] = {
        {"io.open('x')", "name 'io'"},
        {"os.execute('true')", "name 'os'"},
        {"require('os')", "name 'require'"},
        {"load('return 1')", "name 'load'"},
        {"dofile('x')", "name 'dofile'"},
        {"debug.sethook()", "name 'debug'"},
        {"pcall(error)", "name 'pcall'"},
        {"setmetatable({}, {})", "name 'setmetatable'"},
        {"string.dump(print)", "dump"},
        {"local x = ('x'):find('x')", "find"},
        {"string.format('%p', {})", "not repeatable"},
        {"\x1bLuaT", "compiled Lua"},
    };
    expect_refusals(CASES, COUNT_OF(CASES));
}

Test(lua, endless_scripts_are_stopped, .timeout = 120) {
    static const refusal CASES[] = {
        {"while true do end ", "test.lua:1: the script ran too long"},
        {"table.move({}, 1, 1e18, 2)", "ran too long"},
        {"local function f() return 1 + f() end f()", "test.lua"},
    };
    expect_refusals(CASES, COUNT_OF(CASES));
}

Test(lua, greedy_scripts_are_stopped, .timeout = 120) {
    static const refusal CASES[] = {
        {"local s = ('x'):rep(1 << 30)", "256 MB"},
        {"local s = 'x' while true do s = s .. s end ", "256 MB"},
        {"local x = sng(0.5) while true do x = delay(x, 60000) end",
         "more than 10000000 primitives"},
        {"while true do source() end", "more than 262144 sources"},
        {"for i = 1, 70000 do input('x' .. i) end", "more than 65536 inputs"},
    };
    expect_refusals(CASES, COUNT_OF(CASES));
}

Test(lua, the_standard_functions_that_were_replaced_still_work_and_repeat) {
    const char *script =
        "local order = '' for k in pairs({z = 1, a = 2, [2] = 3, m = 4, 5}) do order = order .. k "
        "end "
        "assert(order == '12amz' and next({}) == nil and next({b = 1, a = 1}) == 'a')"
        "local t = {5, 3, 9, 1} table.sort(t) table.insert(t, 2, 7) table.insert(t, 8)"
        "assert(table.remove(t, 1) == 1 and table.remove(t) == 8 and table.concat(t) == '7359')"
        "assert(table.concat(table.move(t, 1, 3, 2)) == '7735' and (''):rep(1e18) == '')"
        "assert(tostring({}) == 'table' and string.format('%d%%p %s', 3, true) == '3%p true')"
        "assert(math.tanh(1e9) == 1 and math.abs(math.tanh(0.5) - 0.46211715726) < 1e-10)"
        "output('y', sng(math.random()))";
    expect_equal_counts(run_lanes(script, "", 10, NULL), run_lanes(script, "", 10, NULL),
                        "math.random");
}

Test(lua, files_as_editors_save_them_are_read) {
    counted clean = run_lanes("output('y', sng(0.3))\n", "", 4, NULL);
    expect_equal_counts(
        run_lanes("\xef\xbb\xbf-- caf\xc3\xa9\r\noutput('y', sng(0.3))\r\n", "", 4, NULL), clean,
        "Windows");
    expect_equal_counts(
        run_lanes("#!/usr/bin/lua\noutput('y', wire('named', sng(0.3)))", "", 4, NULL), clean,
        "a name changes nothing");
}

Test(lua, parameters_take_the_type_of_their_default) {
    stochsim_error error;
    const char *script =
        "assert(param('n', 1) == 20 and param('word', 'a') == '7' and param('on', false) and "
        "param('list', {1})[2] == -2e3)"
        "param('whole', 1, {min = 0, max = 9, integer = true}) output('y', constant(0))";
    const stochsim_circuit *circuit = build(script, "n=2e1 word=7 on=true list=1e+0+-2e3");
    cr_expect_str_eq(stochsim_param_at(circuit, 0)->value, "20");
    cr_expect_str_eq(stochsim_param_at(circuit, 3)->value, "1+-2000");
    cr_expect_null(try_build(script, "n=2e1 word=7 on=1 list=1+-2e3 whole=1.5", &error));
    cr_expect(strstr(error.message, "whole must be a whole number from 0 to 9"), "%s",
              error.message);
}

Test(lua, exact_models_see_rounded_values_and_have_the_same_limits, .timeout = 120) {
    stochsim_error error;
    double values[2];
    const char *start = "local x = input('x', {bits = 2, coding = 'bipolar'}) output('a', sng(x)) "
                        "output('b', sng(x)) ";
    cr_assert_eq(
        stochsim_exact(
            build(text("%s exact(function(v) return {b = v[x], a = v.x < 0} end)", start), ""),
            (uint32_t[]){1}, values, NULL),
        STOCHSIM_OK);
    cr_expect(values[0] == 1 && values[1] == -0.5);
    cr_assert_eq(stochsim_exact(build(text("%s exact(function(v) return 2 end)", start), ""),
                                (uint32_t[]){1}, values, NULL),
                 STOCHSIM_OK);
    cr_expect(values[0] == 2 && isnan(values[1]));
    cr_expect_eq(
        stochsim_exact(build(text("%s exact(function(v) while true do end end)", start), ""),
                       (uint32_t[]){1}, values, &error),
        STOCHSIM_INVALID);
    cr_expect_eq(stochsim_exact(build(text("%s exact(function(v) return abs(v.x) end)", start), ""),
                                (uint32_t[]){1}, values, &error),
                 STOCHSIM_INVALID);
    cr_expect(strstr(error.message, "math.abs"), "%s", error.message);
}
