# MobileNets on every phone, in the spirit of benchncnn. They have no .bin, so they run with zero weights.
#   benchfleet run examples/ncnn/phones.yaml
# To try it without a phone, add: --device kind=cpu --cooldown 0
name: mobilenets
devices: [kind=android]
threads: [1, 2, 4]
powersave: [0, 2]  # all cores, then the big ones; 1 is the little ones
cooldown: 10
iterations: 20
benchmarks:
  - model: mobilenet_v1.param
  - model: mobilenet_v1_int8.param
  - model: mobilenet_v2.param
