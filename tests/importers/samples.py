"""Small reports in each tool's format, with made-up figures, and the damage that people do to reports."""

import json
import re

from benchfleet.importers.registry import read_report
from benchfleet_contract.imports import Reading, Unread

NCNN = """\
[0 Mali-G57]  queueC=0[2]  queueG=0[2]  queueT=0[2]
loop_count = 8
num_threads = 4
powersave = 2
gpu_device = -1
cooling_down = 1
             tinynet  min =    1.50  max =    2.50  avg =    2.00
          big-net_v2  min = 1000.25  max = 1200.00  avg = 1100.75
[0 Mali-G57]  queueC=0[2]  queueG=0[2]  queueT=0[2]
loop_count = 8
num_threads = 1
powersave = 0
gpu_device = 0
             tinynet  min =    1.50  max =    2.50  avg =    2.00
"""
BENCHMARK_APP = """\
$ benchmark_app -m models/tiny.xml -d AUTO -b 2
[Step 1/11] Parsing and validating input arguments
[ INFO ] OpenVINO:
[ INFO ] Build ................................. 2025.1.0-100-abcdef
[ INFO ] Device info:
[ INFO ] AUTO
[ INFO ] Read model took 2.25 ms
[ INFO ]     x (node: x) : f32 / [...] / [?,3,8,8]
[ INFO ] Model batch size: 2
[Step 6/11] Configuring input of the model
[ INFO ] Model inputs:
[ INFO ]     x (node: x) : u8 / [N,C,H,W] / [2,3,8,8]
[ INFO ] Model outputs:
[ INFO ]     y (node: y) : f32 / [...] / [2,10]
[ INFO ] Compile model took 40.25 ms
[ INFO ]   PERFORMANCE_HINT: PerformanceMode.THROUGHPUT
[ INFO ]     NUM_STREAMS: 4
[ INFO ]     INFERENCE_NUM_THREADS: 8
[ INFO ]     INFERENCE_PRECISION_HINT: <Type: 'bfloat16'>
[ INFO ]     PERFORMANCE_HINT: THROUGHPUT
[Step 10/11] Measuring performance (Start inference asynchronously, 4 inference requests)
[ INFO ] First inference took 3.25 ms
[Step 11/11] Dumping statistics report
[ INFO ] Execution Devices:['CPU']
[ INFO ] Count:            400 iterations
[ INFO ] Duration:         81.63 ms
[ INFO ] Latency:
[ INFO ]    Median:        800.50 us
[ INFO ]    Average:       810.00 us
[ INFO ]    Min:           700.00 us
[ INFO ]    Max:           1250.00 us
[ INFO ] Throughput:   9800.50 FPS
"""
CONSOLE = """\
2024-03-05T10:00:00+01:00
Running ./kernels
Run on (4 X 1800 MHz CPU s)
-----------------------------------------------------------
Benchmark                 Time             CPU   Iterations
-----------------------------------------------------------
BM_add<int, 4>/8        100 us          90 us         700
BM_add<int, 4>/8        300 us          90 us         700
BM_add<int, 4>/8_mean   200 us          90 us           2
BM_add<int, 4>/8_median 200 us          90 us           2
BM_add<int, 4>/8_stddev 141 us           0 us           2
BM_add<int, 4>/8_cv    70.7 %         0.00 %            2
BM_reduce_mean         1.50 ms         1.40 ms         40 items_per_second=2.5k/s rows=3 wide
BM_load ERROR OCCURRED: 'no such file'
BM_sort_mean           8.00 ns         8.00 ns          5
BM_sort_median         7.00 ns         7.00 ns          5
BM_sort_BigO           2.10 NlgN       2.00 NlgN
BM_sort_RMS               4 %             3 %
"""
TENSORFLOW = """\
Benchmark        Time(ns)  CPU(ns) Iterations
BM_Pool_small     2000000  2100000        300  1.5G items/s 8_16_16_cpu
BM_Pool_large    40000000 41000000        100  2.0G items/s 8_64_64_cpu
"""
_RUN = {"name": "BM_add", "iterations": 9, "cpu_time": 1, "time_unit": "us"}
JSON = json.dumps(
    {
        "context": {"date": "2024-03-05T10:00:00+01:00", "host_name": "rack7", "caches": [{"level": 1}]},
        "benchmarks": [
            _RUN | {"repetition_index": 0, "real_time": 100.0},
            _RUN | {"repetition_index": 1, "real_time": 300.0},
            _RUN | {"name": "BM_add_mean", "aggregate_name": "mean", "real_time": 200.0},
            _RUN | {"repetition_index": 0, "real_time": 500.0},
        ],
    },
    indent=2,
)
CSV = """\
name,iterations,real_time,cpu_time,time_unit,items_per_second,label,error_occurred,error_message
"BM_add<int, 4>",9,250,240,us,4000,,,
"BM_mul",9,1.5,1.4,ms,,,,
"BM_load",,,,,,,true,"no such file"
"""
FVCORE = """\
Benchmark              Avg Time(\u03bcs)      Peak Time(\u03bcs) Iterations
--------------------------------------------------------------------------------
WARP_[8, 8]_cpu              250             900           2000
WARP_[8, 8]_cuda:0            50              70          10000
"""
ONNXJS = """\
A benchmark using ONNX.js v0.1.7
Date: 2020/1/2     3:04:05
os: iOS 13
browser: Safari 13.0
gpu: Apple GPU
ONNX.js backend: wasm
loading './models/tiny.onnx'
load time: 10.000ms
warm up time: 30.000ms
inference time #1: 4.000ms
inference time #2: 6.000ms
average inference time: 5.000ms
"""
ONNX_CPP = """\
Model nets/tiny.onnx has 1 inputs and 1 outputs.
iterations (i.e. number of inference run used for benchmark): 50
batch_size (i.e. number of parallel inputs fed to network in one run/iteration): 2
Time (in seconds) for inference: mean:  3.5 stddev:0.25
Time (in seconds) for input: mean:  1.75
"""
PERF_TEST = """\
$ onnxruntime_perf_test -e cpu -r 10 -x 2 nets/tiny.onnx
Setting intra_op_num_threads to 2
Session creation time cost: 0.25 s
Total inference time cost: 0.04 s
Total inference requests: 10
Average inference time cost: 4 ms
Min Latency: 9e-05 s
P50 Latency: 0.0035 s
"""
LITERT = """\
INFO: STARTING!
INFO: Num threads: [2]
INFO: Graph: [/data/tiny.tflite]
INFO: Use gpu: [1]
INFO: Though GPU delegate is explicitly applied, the model graph will not be executed by the delegate.
INFO: Initialized session in 2.5ms.
INFO: count=3 first=9000 curr=7000 min=7000 max=9000 avg=8000 std=800
INFO: count=50 first=1200000 curr=1500000 min=1000000 max=2000000 avg=1.5e+06 std=100
INFO: Inference timings in us: Init: 2500, First inference: 9000, Warmup (avg): 8000, Inference (avg): 1.5e+06
"""
LITERT_2 = """\
INFO: STARTING!
INFO: Num threads: [2]
INFO: [benchmark_litert_model.cc:1] Loading model from: /data/tiny.tflite
INFO: [benchmark_litert_model.cc:2] Created TensorFlow Lite XNNPACK delegate for CPU.
INFO: Initialized session in 2.5ms.
INFO: count=3 first=9000 curr=7000 min=7000 max=9000 avg=8000 std=800
INFO: count=50 first=4000 curr=4000 min=3000 max=5000 avg=4001.2 std=100 p5=3100 median=4100 p95=4900
INFO: [benchmark_litert_model.h:1] Signature name:       decode
INFO: [benchmark_litert_model.h:2] Model initialization: 2.50 ms
INFO: [benchmark_litert_model.h:3] Warmup (first):       9.00 ms
INFO: [benchmark_litert_model.h:4] Inference (avg):      4.00 ms (50 runs)
INFO: [benchmark_litert_model.h:5] Inference (min):      3.00 ms
INFO: [benchmark_litert_model.h:6] Inference (max):      5.00 ms
INFO: [benchmark_litert_model.h:7] Peak memory:          30.50 MB
"""
LITERT_PYTHON = """\
2024-03-05 10:00:00 INFO benchmark_litert_model: Model: nets/tiny.tflite
2024-03-05 10:00:00 INFO benchmark_litert_model: Accelerators: CPU
2024-03-05 10:00:00 INFO benchmark_litert_model: Num threads: 2
INFO: Created TensorFlow Lite XNNPACK delegate for CPU.
2024-03-05 10:00:00 INFO benchmark_litert_model: Using signature: <placeholder signature>
Model initialization:  2.50 ms
Warmup (first):        9.00 ms
Inference (avg):       4.00 ms (50 runs)
Inference (min):       3.00 ms
Inference (max):       5.00 ms
Inference (median):    4.10 ms
Fully accelerated:     True
"""
TRTEXEC = """\
&&&& RUNNING TensorRT.trtexec [TensorRT v8601] # trtexec --onnx=nets/tiny.onnx --fp16
[03/05/2024-10:00:00] [I] Precision: FP32+FP16
[03/05/2024-10:00:00] [I] Selected Device: NVIDIA T4
[03/05/2024-10:00:09] [I] Timing trace has 900 queries over 3.0 s
[03/05/2024-10:00:09] [I] Latency: min = 1 ms, max = 9 ms, mean = 3 ms, median = 2 ms, percentile(99%) = 8 ms
[03/05/2024-10:00:09] [I] H2D Latency: min = 0.1 ms, max = 0.3 ms, mean = 0.2 ms, median = 0.2 ms
&&&& PASSED TensorRT.trtexec [TensorRT v8601] # trtexec --onnx=nets/tiny.onnx --fp16
"""
TRTEXEC_7 = """\
[03/05/2021-10:00:09] [I] Host Latency
[03/05/2021-10:00:09] [I] min: 1 ms (end to end 11 ms)
[03/05/2021-10:00:09] [I] mean: 3 ms (end to end 13 ms)
[03/05/2021-10:00:09] [I] percentile: 8 ms at 99% (end to end 18 ms at 99%)
[03/05/2021-10:00:09] [I] throughput: 0 qps
[03/05/2021-10:00:09] [I] GPU Compute
[03/05/2021-10:00:09] [I] mean: 2 ms
"""
LLAMA_MARKDOWN = """\
| model                          |       size |     params | backend    | threads | fa |            test |                  t/s |
| ------------------------------ | ---------: | ---------: | ---------- | ------: | -: | --------------: | -------------------: |
| wren 1B Q4_K - Medium          | 700.50 MiB |     1.10 B | CPU        |       4 |  1 |            pp64 |      1200.50 ± 12.25 |
| wren 1B Q4_K - Medium          | 700.50 MiB |     1.10 B | CPU        |       4 |  1 |            tg16 |         40.25 ± 0.50 |
| wren 1B Q4_K - Medium          | 700.50 MiB |     1.10 B | CPU        |       4 |  1 |      tg16 @ d64 |         32.00 ± 0.25 |
| wren 1B Q4_K - Medium          | 700.50 MiB |     1.10 B | CPU        |       4 |  1 |       pp64+tg16 |        150.75 ± 1.00 |

build: 0abc123 (5000)
"""  # noqa: E501
LLAMA_TEST = {
    **{"build_commit": "0abc123", "build_number": 5000},
    **{"cpu_info": "OpenBLAS, Zen CPU", "gpu_info": "Arc A1"},
    **{"backends": "Vulkan,BLAS", "model_filename": "models/wren-q4.gguf", "model_type": "wren 1B Q4_0"},
    **{"model_size": 2**30, "n_batch": 2048, "n_threads": 4, "type_k": "q8_0", "n_gpu_layers": 99},
    **{"use_mmap": True, "n_prompt": 0, "n_gen": 10, "n_depth": 64, "test_time": "2025-03-05T10:00:00Z"},
    **{"avg_ns": 225_000_000, "avg_ts": 45.0, "stddev_ts": 7.07, "samples_ns": [200_000_000, 250_000_000]},
}
LLAMA_JSON = json.dumps([LLAMA_TEST], indent=2) + "\n"
REPORTS = {name: text for name, text in dict(vars()).items() if name.isupper() and isinstance(text, str)}


def _prefixed(prefix):
    return lambda text: "".join(f"{prefix}{line}\n" for line in text.splitlines())


DECORATIONS = {
    "colour": lambda text: re.sub(r"\S+", "\x1b[0;32m\\g<0>\x1b[m", text),
    "threadtime": _prefixed("03-05 10:00:00.123  4711  4712 I bench   : "),
    "logcat time": _prefixed("03-05 10:00:00.123 W/bench   ( 4711): "),
    "logcat brief": _prefixed("I/bench( 4711): "),
    "studio": _prefixed("2024-03-05 10:00:00.123  4711-4712  bench  org.example.app  I  "),
    "actions": _prefixed("2024-03-05T10:00:00.1234567Z "),
    "jenkins": _prefixed("[2024-03-05T10:00:00.123Z] "),
    "clock": _prefixed("10:00:00  "),
    "quoted": _prefixed("> > "),
    "diff": _prefixed("+"),
}
RESPACINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no-break": lambda text: text.replace(" ", "\xa0"),
    "collapsed": lambda text: re.sub(" +", " ", text),
}
RESHAPINGS = {
    "one line": lambda text: " ".join(text.split()),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "on a page": lambda text: f"It took 3 tries.\n```text\n{text}\n```\nSee you at 10 30 45\n48 lines\n",
}


def readings(text, **options):
    return [item for item in read_report(text, **options) if isinstance(item, Reading)]


def unread(text):
    return [item for item in read_report(text) if isinstance(item, Unread)]


def essence(text):
    return [
        item.model_dump(exclude={"line", "environment"}) if isinstance(item, Reading) else item.reason
        for item in read_report(text)
    ]
