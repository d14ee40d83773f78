# MobileNet's depthwise convolutions, on one CPU thread, four threads and CUDA.
# In a lab with no GPU, the CUDA cases are skipped.
name: depthwise
op: depthwise_conv
params: {batch: 32, kernel: 3, padding: same}
cases:
  - {size: 112, channels: 3, multiplier: 8, stride: 1}
  - {size: 112, channels: 64, multiplier: 1, stride: 1}
  - {size: 56, channels: 128, multiplier: 1, stride: 1}
  - {size: 56, channels: 128, multiplier: 1, stride: 2}
  - {size: 28, channels: 128, multiplier: 1, stride: 1}
  - {size: 14, channels: 512, multiplier: 1, stride: 1}
  - {size: 7, channels: 1024, multiplier: 1, stride: 1}
benchmarks:
  - {name: depthwise, backend: cpu, threads: [1, 4]}
  - {name: depthwise, backend: cuda}
