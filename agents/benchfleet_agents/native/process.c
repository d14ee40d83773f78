#include "process.h"

#include "link.h"

enum { MAX_CORES = 1024 };

typedef struct {
    uint64_t words[MAX_CORES / 64];
} Cores;

static inline int64_t read_clock(int clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.seconds * 1000000000 + now.nanoseconds;
}

int64_t now_ns(void) { return read_clock(CLOCK_MONOTONIC); }

int64_t cpu_time_ns(void) { return read_clock(CLOCK_PROCESS_CPUTIME); }

static const char *read_whole(const char *path) {
    Text content = {0};
    char chunk[4096];
    int fd = open(path, O_RDONLY);
    for (long count; (count = read(fd, chunk, sizeof chunk)) > 0;) text_add(&content, chunk, count);
    close(fd);
    return content.length ? content.data : "";
}

// From the kernel's notation, such as "0-3,7".
static Cores listed_cores(const char *list) {
    Cores cores = {0};
    for (char *end;; list = end + 1) {
        long first = strtol(list, &end, 10), last = first;
        if (end == list || first < 0) break;
        if (*end == '-') last = strtol(end + 1, &end, 10);
        for (long core = first; core <= last && core < MAX_CORES; core++)
            cores.words[core / 64] |= 1ULL << core % 64;
        if (*end != ',') break;
    }
    return cores;
}

// Qualcomm parks idle cores until there is work for them, and meanwhile hides them from sched_getaffinity.
// They stay online, and in the process's own list.
static Cores usable_cores(void) {
    static const char key[] = "Cpus_allowed_list:";
    Cores cores = {0};
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) fail("can't read the process's affinity");
    const char *line = strstr(read_whole("/proc/self/status"), key);
    const char *online_list = read_whole("/sys/devices/system/cpu/online");
    Cores allowed = listed_cores(line ? line + strlen(key) : "");
    Cores online = *online_list ? listed_cores(online_list) : allowed;
    for (size_t word = 0; word < COUNT_OF(cores.words); word++)
        cores.words[word] |= allowed.words[word] & online.words[word];
    return cores;
}

static int count_of(Cores cores) {
    int count = 0;
    for (size_t word = 0; word < COUNT_OF(cores.words); word++)
        count += __builtin_popcountll(cores.words[word]);
    return count;
}

int usable_core_count(void) { return count_of(usable_cores()); }

bool has_whole_machine(void) {
    return usable_core_count() >= count_of(listed_cores(read_whole("/sys/devices/system/cpu/online")));
}

int default_thread_count(void) {
#ifdef __ANDROID__
    return usable_core_count() / 2 ?: 1;
#else
    Cores left = usable_cores();
    int count = 0;
    for (int core = 0; core < MAX_CORES; core++) {
        if (!(left.words[core / 64] >> core % 64 & 1)) continue;
        Text path = {0};
        text_format(&path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", core);
        Cores siblings = listed_cores(read_whole(path.data));
        for (size_t word = 0; word < COUNT_OF(left.words); word++) left.words[word] &= ~siblings.words[word];
        count++;
    }
    return count;
#endif
}

static Cores wanted;
static bool is_pinned;

void pin_to_cores(const Json *cores) {
    is_pinned = true;
    Text names = {0};
    for (size_t index = 0; index < cores->count; index++) {
        double core = json_as(&cores->items[index], JSON_NUMBER)->number;
        if (!(core >= 0 && core < MAX_CORES)) fail("can't set the affinity: there is no core %.0f", core);
        wanted.words[(int)core / 64] |= 1ULL << (int)core % 64;
        text_format(&names, "%s%d", index ? ", " : "", (int)core);
    }
    bool refused = sched_setaffinity(0, sizeof wanted, &wanted) != 0;
    // The kernel reports success as long as it grants any one of the cores.
    Cores granted = usable_cores();
    if (refused || memcmp(&wanted, &granted, sizeof wanted) != 0)
        fail("can't set the affinity to cores %s: some are missing, offline or reserved", names.data);
}

// A phone that takes the chosen cores offline, or moves a process to another cpuset, undoes the choice.
void require_still_pinned(void) {
    Cores now = usable_cores();
    for (size_t word = 0; is_pinned && word < COUNT_OF(now.words); word++)
        if (now.words[word] & ~wanted.words[word])
            fail("the system undid the affinity, so the run may have used other cores than those chosen");
}

static long status_number(const char *key) {
    const char *line = strstr(read_whole("/proc/self/status"), key);
    return line ? strtol(line + strlen(key), NULL, 10) : -1;
}

// Not getrusage, whose peak includes that of the program that launched this one.
long peak_memory_kb(void) { return status_number("VmHWM:"); }

long thread_count(void) { return status_number("Threads:"); }

bool evict_file(const char *path) {
    enum { SMALLEST_PAGE = 4096 };
    int fd = open(path, O_RDONLY);
    if (fd < 0) fail("can't open %s", path);
    long size = lseek(fd, 0, SEEK_END), count = size / SMALLEST_PAGE + 1;
    fsync(fd);  // Pages that were just pushed are dirty, and would stay.
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    unsigned char *pages = zeroed(count, 1);
    void *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    bool gone = !size || !mincore(mapped, size, pages);
    while (count--) gone &= !(pages[count] & 1);
    munmap(mapped, size);
    close(fd);
    return gone;
}

// In pieces, so that the file doesn't count towards the peak memory.
bool file_has_string(const char *path, const char *string) {
    enum { PIECE = 1 << 16 };
    size_t size = strlen(string) + 1;
    char *window = zeroed(size + PIECE, 1);
    bool found = false;
    int fd = open(path, O_RDONLY);
    for (long count; !found && (count = read(fd, window + size, PIECE)) > 0;) {
        found = memmem(window, size + count, string, size);
        memmove(window, window + count, size);
    }
    close(fd);
    return found;
}
