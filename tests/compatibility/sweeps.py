"""The sweeps that are resumed. release-1.0.0/NAME.csv is what that release had written of one when it was cut short."""

OF_BOTH_RELEASES = {
    "frames": "segment images/demo/frames --circuit fsm,binary --length 16 --fault-rate 0,0.01 --trials 2"
    " --truth images/demo/truth",
    "costs": "filter edges images/demo/photo.png --circuit stochastic,binary --length 16 --seed 1..3 --cost",
    "elements": "eval mul,btanh,decorrelator --grid 1 --source random,sobol --length 16,32",
    "registers": "eval add --grid 1 --source lfsr,random --length 16,32 --seed 1..2",
    "adders": "eval nonscaled_add --set inputs=40,coding=bipolar --grid 1 --length 400,800 --trials 3",
    "trials": "eval desynchronizer --grid 2 --length 16,32 --trials 2 --rows trial",
}
OF_THE_LAST_RELEASE = OF_BOTH_RELEASES | {
    "protection": "segment images/demo/frames --circuit binary --protect none,tmr,repeat:3"
    " --fault-rate 0.01 --trials 2",
    "upsets": "eval mul,stanh --upsets --grid 2 --length 16,32 --fault-sites all",
    "signals": "eval fir --signal --inputs apps/circuits/examples/two-tones.csv --length 16..128 --rows summary",
}
