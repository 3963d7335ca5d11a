#!/bin/bash
# layers.sh STOCHSIM YARDSTICK_FOLDER cpu|avx2|gpu [ROUNDS]
# Times stochsim's layers and the yardsticks' in turns, and prints the median of each rate, and of its ratio to the
# yardstick's with as many threads. Hybrid is held against pairs.c, and the others against layer.c.
set -euo pipefail
stochsim=$(realpath "$1") yardstick=$2 part=$3 rounds=${4:-5}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$yardstick"
target=(-march=native -mprefer-vector-width=512) theirs=fused tensor= ours=(--layer all --engine 'single,openmp')
[ "$part" = avx2 ] && target=(-march=haswell) ours=(--layer 'apc,ugemm,hybrid-codes' --engine single --vector avx2)
[ "$part" = gpu ] && theirs=opencl tensor=tensor ours=(--layer 'apc,ugemm,hybrid,hybrid-codes,hybrid-4096' --engine opencl)
for name in layer pairs; do cc -O3 "${target[@]}" -fopenmp $name.c -o "$work/$name" -lOpenCL 2>/dev/null; done

for _ in $(seq "$rounds"); do
    { "$work/layer" $theirs $tensor | sed 's/^/layer,/'; "$work/pairs" $theirs | sed 's/^/pairs,/'
      "$stochsim" bench "${ours[@]}" --csv - 2>/dev/null | tr -d '\r'; } | awk -F, '
        $2 == "engine" { next }
        $1 == "layer" || $1 == "pairs" { rate = $1 == "pairs" ? $5 : $4; print $1 ".c/" $2 "/" $3, rate
                                         if ($2 == "tensor") tensor = rate; else theirs[$1, $3 > 1] = rate; next }
        $1 == "case" { for (i = 1; i <= NF; i++) c[$i] = i; next }
        "rate" in c { name = $1 "/" $c["engine"]; print name, $c["rate"]
                      against = theirs[$1 ~ /^hybrid/ ? "pairs" : "layer", $c["engine"] == "openmp"]
                      if ($1 ~ /^hybrid/) against *= $c["length"] / 256
                      print name "/ratio", $c["rate"] / against
                      if (tensor) print name "/kernels/ratio", $c["kernel_rate"] / ($1 == "apc" ? tensor : against) }'
done | sort -k1,1 -k2,2g | awk -v n="$rounds" '(NR - 1) % n == int(n / 2) { printf "%s %.3g\n", $1, $2 }'
