// The part of the C library that the agent uses, the same in 64-bit glibc and bionic. Declaring it here is
// what lets the agent build without the NDK's headers.
#pragma once
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, at + 1)))

struct timespec {
    long seconds, nanoseconds;
};
struct pollfd {
    int fd;
    short wanted, happened;
};
struct dirent {
    uint64_t inode, offset;
    unsigned short size;
    unsigned char kind;
    char name[256];
};
struct iovec {
    void *bytes;
    size_t size;
};
struct msghdr {
    void *name;
    unsigned name_size;
    struct iovec *parts;
    size_t part_count;
    void *control;
    size_t control_size;
    int flags;
};
struct rusage {
    long times[4], peak_kb, counts[13];
};
typedef struct {
    long room[8];  // All zeros is an unlocked one.
} Mutex;
enum { AF_UNIX = 1, SOCK_SEQPACKET = 5, SOCK_CLOEXEC = 02000000, SOL_SOCKET = 1, SO_TIMESTAMPNS = 35 };
enum { CLOCK_REALTIME = 0, CLOCK_PROCESS_CPUTIME = 2, PR_SET_PDEATHSIG = 1, SIGKILL = 9 };
enum { STDIN, STDOUT, STDERR };
enum { CLOCK_MONOTONIC = 1, O_RDONLY = 0, O_NONBLOCK = 04000, F_OK = 0, RTLD_NOW = 2, POLLRDHUP = 0x2000 };
enum { SEEK_END = 2, PROT_READ = 1, MAP_PRIVATE = 2, POSIX_FADV_DONTNEED = 4 };

_Noreturn void _exit(int status);
char *getenv(const char *name);
int setenv(const char *name, const char *value, int overwrite);
int clock_gettime(int clock, struct timespec *now);
int sched_getaffinity(int thread, size_t size, void *mask);
int sched_setaffinity(int thread, size_t size, const void *mask);
int pthread_create(unsigned long *thread, const void *attributes, void *(*body)(void *), void *argument);
int pthread_mutex_lock(Mutex *mutex);
int pthread_mutex_unlock(Mutex *mutex);

int fork(void);
int execvp(const char *program, const char *const *argv);
int wait4(int child, int *status, int options, struct rusage *usage);
int kill(int process, int signal);
int prctl(int option, ...);
unsigned alarm(unsigned seconds);
int socketpair(int domain, int kind, int protocol, int ends[2]);
int setsockopt(int fd, int level, int name, const void *value, unsigned size);
long recvmsg(int fd, struct msghdr *message, int flags);

int access(const char *path, int mode);
int open(const char *path, int flags, ...);
int close(int fd);
int unlink(const char *path);
char *mkdtemp(char *pattern);
int rmdir(const char *path);
void *opendir(const char *path);
struct dirent *readdir(void *listing);
int pipe2(int ends[2], int flags);
int dup(int fd);
int dup2(int fd, int onto);
long read(int fd, void *into, size_t size);
long write(int fd, const void *from, size_t size);
long lseek(int fd, long offset, int from);
void *mmap(void *at, size_t size, int protection, int flags, int fd, long offset);
int munmap(void *at, size_t size);
int mincore(void *at, size_t size, unsigned char *pages);
int fsync(int fd);
int posix_fadvise(int fd, long offset, long size, int advice);
int poll(struct pollfd *fds, unsigned long count, int timeout_ms);
int dprintf(int fd, const char *format, ...) PRINTF_LIKE(2);

void *dlopen(const char *path, int flags);
void *dlsym(void *library, const char *name);
char *dlerror(void);

void *realloc(void *memory, size_t size);
void *memcpy(void *into, const void *from, size_t size);
void *memmove(void *into, const void *from, size_t size);
void *memmem(const void *bytes, size_t size, const void *part, size_t part_size);
void *memset(void *into, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
size_t strlen(const char *text);
size_t strspn(const char *text, const char *accepted);
size_t strcspn(const char *text, const char *rejected);
int strcmp(const char *left, const char *right);
int strncmp(const char *left, const char *right, size_t size);
int strcasecmp(const char *left, const char *right);
char *strchr(const char *text, int character);
char *strrchr(const char *text, int character);
char *strstr(const char *text, const char *part);
long strtol(const char *text, char **end, int base);
double strtod(const char *text, char **end);
int vsnprintf(char *into, size_t size, const char *format, va_list arguments);
