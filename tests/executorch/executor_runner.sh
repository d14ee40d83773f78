#!/bin/sh
# Stands in for ExecuTorch's executor_runner: its flags, its checks of the inputs and its log.
# Run N takes N.5 ms, and its first output is its first input. The model's name chooses a way to fail.
log() { echo "$1 00:00:00.000123 executorch:executor_runner.cpp:1] $2" >&2; }
num_executions=1 cpu_threads=8
for flag; do
    name=${flag%%=*}
    case $name in
    --model_path | --method_name | --data_path | --inputs | --output_file | --print_output | --num_executions | --cpu_threads)
        export "${name#--}=${flag#*=}" ;;
    *) echo "ERROR: unknown command line flag '${name#--}'" >&2 && exit 1 ;;
    esac
done
case $model_path in
*silent.pte) exit 0 ;;
*poolless.pte) ;;
*) log I "Resetting threadpool with num threads = $cpu_threads" ;;
esac
[ "$(head -c 8 "$model_path" | tail -c 4)" = ET12 ] || { log E "Failed to parse model file" && exit 1; }
if [ "${model_path##*/}" = vulkan.pte ]; then
    log E "Backend VulkanBackend is not registered."
    log F "In function main(), assert failed (method.ok()): Loading of method forward failed with status 0x20"
    kill -ABRT $$
fi
log I "Model loaded in 2.250000 ms."
sizes=$(IFS=, && for file in $inputs; do printf '%d ' "$(wc -c <"$file")"; done)
[ "$sizes" = "64 8 8 1 " ] || [ "$sizes" = "3072 " ] || { log E "input size and tensor size mismatch!" && kill -ABRT $$; }
run=0
while [ $((run += 1)) -le "$num_executions" ]; do log I "Iteration $run of $num_executions: $run.500000 ms"; done
log I "Model executed successfully $num_executions time(s) in 1.000000 ms."
if [ "$output_file" ]; then
    cat "${inputs%%,*}" >"$output_file-0.bin"
    head -c 16 "${inputs%%,*}" >"$output_file-1.bin"
fi
