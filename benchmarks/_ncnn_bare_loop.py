"""The Python baseline for ncnn_accuracy.py. Arguments: PARAM SIZE CHANNELS WARMUP_S MEASURE_S."""

import sys
import time

import ncnn


def main() -> None:
    param, size, channels, *seconds = sys.argv[1:]
    net, blobs, workspace = ncnn.Net(), ncnn.UnlockedPoolAllocator(), ncnn.PoolAllocator()
    blobs.set_size_compare_ratio(0)
    workspace.set_size_compare_ratio(0)
    net.opt.num_threads, net.opt.blob_allocator, net.opt.workspace_allocator = 1, blobs, workspace
    if net.load_param(param) or net.load_model(ncnn.DataReaderFromEmpty()):
        sys.exit("the network didn't load")
    x, y, output = ncnn.Mat(int(size), int(size), int(channels)), ncnn.Mat(), net.output_names()[0]
    x.fill(0.01)
    for duration in seconds:
        samples, until = [], time.perf_counter() + float(duration)
        while (started := time.perf_counter()) < until:
            extractor = net.create_extractor()
            extractor.input("b0", x)
            failed = extractor.extract(output, y)
            del extractor
            samples.append((time.perf_counter() - started) * 1000)
            if failed:
                sys.exit("the network didn't run")
    print(*samples)
    del y, net  # before their allocators


if __name__ == "__main__":
    main()
