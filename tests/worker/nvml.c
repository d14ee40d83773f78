/* A stand-in libnvidia-ml with two GPUs, so that tests drive the real Python bindings. */
#include <stdio.h>

typedef struct {
    unsigned pid;
    unsigned long long used;
    unsigned gpu_instance, compute_instance;
} Process;

unsigned user_pid;
unsigned long long user_bytes;
int lost;
unsigned long long reasons = 1; /* Idle. */

int nvmlInitWithFlags(int flags) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = 2, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *handle) { return *handle = index + 1, 0; }
int nvmlDeviceGetUUID(long gpu, char *text, unsigned size) { return snprintf(text, size, "GPU-%ld", gpu), 0; }
int nvmlDeviceGetName(long gpu, char *text, unsigned size) { return snprintf(text, size, "Stand-in"), 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { return snprintf(text, size, "600.1"), 0; }
int nvmlDeviceGetTemperature(long gpu, int sensor, unsigned *celsius) { return *celsius = 41, lost ? 15 : 0; }
int nvmlDeviceGetClockInfo(long gpu, int clock, unsigned *mhz) { return *mhz = clock == 1 ? 1410 : 1215, 0; }
int nvmlDeviceGetCurrentClocksThrottleReasons(long gpu, unsigned long long *mask) { return *mask = reasons, 0; }
/* The second GPU answers NVML_ERROR_NOT_SUPPORTED. */
int nvmlDeviceGetPowerUsage(long gpu, unsigned *milliwatts) { return *milliwatts = 61500, gpu == 2 ? 3 : 0; }

int nvmlDeviceGetComputeRunningProcesses_v3(long gpu, unsigned *count, Process *processes) {
    *count = 2;
    if (!processes) return 7; /* NVML_ERROR_INSUFFICIENT_SIZE */
    processes[0] = (Process){1, 999 << 20};
    processes[1] = (Process){user_pid, user_bytes};
    return 0;
}

unsigned locked_mhz[3];
int unprivileged;

int nvmlDeviceGetHandleByUUID(const char *uuid, long *handle) { return sscanf(uuid, "GPU-%ld", handle), 0; }
int nvmlDeviceGetMaxClockInfo(long gpu, int clock, unsigned *mhz) { return *mhz = 2000, 0; }
int nvmlDeviceSetGpuLockedClocks(long gpu, unsigned low, unsigned high) {
    return unprivileged ? 4 : (locked_mhz[gpu] = high, 0); /* NVML_ERROR_NO_PERMISSION */
}
int nvmlDeviceResetGpuLockedClocks(long gpu) { return unprivileged ? 4 : (locked_mhz[gpu] = 0); }
