# Three image classifiers on one and two CPU threads. `make demo` fetches the models and runs this.
name: demo
labels: {branch: main}
threads: [1, 2]
min_time: 0.5
benchmarks:
  - model: models/squeezenet.onnx
  - model: models/shufflenet.onnx
  - model: models/resnet50.onnx
