#!/bin/bash
# targets.sh STOCHSIM YARDSTICK_FOLDER cpu|gpu [ROUNDS]
# Times stochsim and the yardstick in turns, and prints the median of each rate and each ratio.
set -euo pipefail
stochsim=$(realpath "$1") yardstick=$2 part=$3 rounds=${4:-5}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$yardstick"
cc -O3 -march=native -fopenmp yardstick.c -o "$work/native" -lOpenCL 2>/dev/null

# Both print lines of NAME RATE. A GPU's rate is the kernel's, as the yardstick's is.
yardstick() { "$work/$1" "$2" | awk -F, -v p="$3" 'NR > 1 { print p $1 "/" $2 ($3 > 1 ? "/all" : ""), $4 }'; }
bench() {
    local prefix=$1
    shift
    "$stochsim" bench --csv - "$@" 2>/dev/null | tr -d '\r' | awk -F, -v p="$prefix" -v gpu="$([ "$part" = gpu ] && echo 1)" '
        NR == 1 { for (i = 1; i <= NF; i++) c[$i] = i; next }
        { name = p $c["engine"] "/" $c["case"] "/" $c["source"] ($c["fault_rate"] ? "/" $c["fault_rate"] : "")
          rate = $c[gpu ? "kernel_rate" : "rate"]
          print name, rate; print name "/whole", $c["rate"]; print name "/draws", rate * $c["draws"]
          print name "/operations", rate * $c["operations"] / 32; print name "/spilled", $c["spilled_bytes"] }'
}

ring=../cases/numbers/feedback.lua # Beside the yardstick: 64 registers in one loop.
rates=0.0001,0.01,0.0625,0.3
cpu_round() {
    yardstick native fused ''
    bench '' --case fsm --engine single,openmp --source random,shared
    yardstick avx2 fused avx2:
    bench avx2: --case fsm --engine single --vector avx2 --source random,shared
    bench small: --case fsm --engine single --size 640x360 --fault-rate "0,$rates"
    bench small: --case kde,median --engine single --size 320x240
    bench small: --case "$ring,fsm" --engine single --size 640x360 --source shared
    bench one: --case fsm --engine single --size 1x1 --repeats 21
    bench tile: --case fsm --engine single --size 64x32 --repeats 21
}
gpu_round() {
    yardstick native opencl ''
    bench '' --case fsm --engine opencl --source random,shared
    bench '' --case fsm --engine opencl --fault-rate "$rates"
    bench '' --case kde,median --engine opencl --frames 4 --fault-rate 0,0.001
    for off in merging hoisting carry-save wide-loads ladders; do
        bench "without-$off:" --case fsm --engine opencl --source random,shared --without "$off"
    done
    bench small: --case fsm --engine opencl --size 320x240
    bench small-without-batching: --case fsm --engine opencl --size 320x240 --without batching
}

if [ "$part" = cpu ]; then
    cc -O3 -mavx2 -fopenmp yardstick.c -o "$work/avx2" -lOpenCL 2>/dev/null
    ratios='single/fsm/random fused/random;single/fsm/shared fused/shared;avx2:single/fsm/random avx2:fused/random'
    ratios+=';avx2:single/fsm/shared avx2:fused/shared;openmp/fsm/random single/fsm/random;fused/random/all fused/random'
    ratios+=';openmp/fsm/shared single/fsm/shared;fused/shared/all fused/shared'
    for rate in ${rates//,/ }; do ratios+=";small:single/fsm/random small:single/fsm/random/$rate"; done
    for case in kde median-fsm; do ratios+=";small:single/fsm/random/draws small:single/$case/random/draws"; done
    ratios+=";small:single/$ring/shared/operations small:single/fsm/shared/operations"
    ratios+=';tile:single/fsm/random one:single/fsm/random'
else
    ratios='opencl/fsm/random opencl/random;opencl/fsm/shared opencl/shared'
    for rate in ${rates//,/ }; do ratios+=";opencl/fsm/random opencl/fsm/random/$rate"; done
    for case in kde median-fsm; do ratios+=";opencl/fsm/random/draws opencl/$case/random/draws"; done
    for off in merging hoisting carry-save wide-loads ladders; do
        for source in random shared; do ratios+=";without-$off:opencl/fsm/$source opencl/fsm/$source"; done
    done
    ratios+=';small:opencl/fsm/random opencl/fsm/random;small-without-batching:opencl/fsm/random small:opencl/fsm/random'
fi

for _ in $(seq "$rounds"); do
    "${part}_round" | awk -v ratios="$ratios" '{ rate[$1] = $2 } $1 !~ /draws$/ && $2 > 0 { print }
        END { n = split(ratios, pairs, ";")
              for (i = 1; i <= n; i++) { split(pairs[i], p, " "); print "ratio:" p[1] ":to:" p[2], rate[p[1]] / rate[p[2]] } }'
done | sort -k1,1 -k2,2g | awk -v n="$rounds" '(NR - 1) % n == int(n / 2) { printf "%s %.3g\n", $1, $2 }'
