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
unsigned driver = 600, capability = 80;
unsigned long long reasons = 1; /* Idle. */

int nvmlInitWithFlags(int flags) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = 2, 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long *handle) { return *handle = index + 1, 0; }
int nvmlDeviceGetUUID(long gpu, char *text, unsigned size) {
    return snprintf(text, size, gpu > 2 ? "MIG-%ld" : "GPU-%ld", gpu), 0;
}
int nvmlDeviceGetName(long gpu, char *text, unsigned size) { return snprintf(text, size, "Stand-in"), 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { return snprintf(text, size, "%u.1", driver), 0; }
int nvmlDeviceGetTemperature(long gpu, int sensor, unsigned *celsius) { return *celsius = 41, lost ? 15 : gpu > 2 ? 3 : 0; }
int nvmlDeviceGetClockInfo(long gpu, int clock, unsigned *mhz) { return *mhz = clock == 1 ? 1410 : 1215, 0; }
int nvmlDeviceGetCurrentClocksThrottleReasons(long gpu, unsigned long long *mask) { return *mask = reasons, 0; }
/* The second GPU answers NVML_ERROR_NOT_SUPPORTED. */
int nvmlDeviceGetPowerUsage(long gpu, unsigned *milliwatts) { return *milliwatts = 61500, gpu == 2 ? 3 : 0; }

unsigned long long energy_mj; /* At 0, it has no counter. */
int nvmlDeviceGetTotalEnergyConsumption(long gpu, unsigned long long *mj) { return *mj = energy_mj, energy_mj ? 0 : 3; }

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

int nvmlDeviceGetCudaComputeCapability(long gpu, int *major, int *minor) {
    return *major = capability / 10, *minor = capability % 10, 0;
}

unsigned limit_mw = 400000;

int nvmlDeviceGetEnforcedPowerLimit(long gpu, unsigned *milliwatts) { return *milliwatts = limit_mw, 0; }
int nvmlDeviceGetPowerManagementDefaultLimit(long gpu, unsigned *milliwatts) { return *milliwatts = 400000, 0; }

typedef struct {
    unsigned pid;
    unsigned long long at_us;
    unsigned sm, memory, encoder, decoder;
} Sample;

unsigned other_pct, user_pct, has_no_samples;

/* Only a process at work has a sample. With none, the answer is NVML_ERROR_NOT_FOUND. */
int nvmlDeviceGetProcessUtilization(long gpu, Sample *samples, unsigned *count, unsigned long long since_us) {
    if (has_no_samples) return 3;
    if (!samples) return *count = 100, 7;
    *count = 0;
    if (other_pct) samples[(*count)++] = (Sample){1, since_us + 1, other_pct};
    if (user_pct) samples[(*count)++] = (Sample){user_pid, since_us + 1, user_pct};
    return *count ? 0 : 6;
}
int nvmlDeviceGetUtilizationRates(long gpu, unsigned *pct) { return *pct = other_pct + user_pct, 0; }

/* Of the second GPU. Bit N of `mig_slots` is an instance in slot N, with the handle 20 + N. */
unsigned mig_mode, mig_slots;

int nvmlDeviceGetMigMode(long gpu, unsigned *now, unsigned *pending) { return *now = mig_mode, gpu == 2 ? 0 : 3; }
int nvmlDeviceGetMaxMigDeviceCount(long gpu, unsigned *count) { return *count = 7, 0; }
int nvmlDeviceGetMigDeviceHandleByIndex(long gpu, unsigned slot, long *handle) {
    return *handle = 20 + slot, mig_slots >> slot & 1 ? 0 : 6;
}
int nvmlDeviceGetGpuInstanceId(long instance, unsigned *id) { return *id = instance - 13, 0; }
int nvmlDeviceGetComputeInstanceId(long instance, unsigned *id) { return *id = 0, 0; }
