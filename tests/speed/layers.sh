#!/bin/bash
# layers.sh STOCHSIM YARDSTICK_FOLDER cpu|avx2|gpu [ROUNDS]
# Times stochsim's layers and the yardstick's in turns, and prints the median of each rate, and of its ratio to the
# yardstick's with as many threads.
set -euo pipefail
stochsim=$(realpath "$1") yardstick=$2 part=$3 rounds=${4:-5}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$yardstick"
target=(-march=native -mprefer-vector-width=512) theirs=fused ours=(--layer all --engine 'single,openmp')
[ "$part" = avx2 ] && target=(-march=haswell) ours=(--layer 'apc,ugemm' --engine single --vector avx2)
[ "$part" = gpu ] && theirs=opencl ours=(--layer 'apc,ugemm' --engine opencl)
cc -O3 "${target[@]}" -fopenmp layer.c -o "$work/layer" -lOpenCL 2>/dev/null

for _ in $(seq "$rounds"); do
    { "$work/layer" $theirs; "$stochsim" bench "${ours[@]}" --csv - 2>/dev/null | tr -d '\r'; } | awk -F, '
        $1 == "fused" || $1 == "opencl" { theirs[$2 > 1] = $3; print "yardstick/" $2, $3; next }
        $1 == "case" { for (i = 1; i <= NF; i++) c[$i] = i; next }
        "rate" in c { name = $1 "/" $c["engine"]; print name, $c["rate"]
                      print name "/ratio", $c["rate"] / theirs[$c["engine"] == "openmp"] }'
done | sort -k1,1 -k2,2g | awk -v n="$rounds" '(NR - 1) % n == int(n / 2) { printf "%s %.3g\n", $1, $2 }'
