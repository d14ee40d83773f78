#include "streams.h"

#include "link.h"

Stream *streams;
size_t stream_count;

typedef struct {
    Task *task;
    const void *argument;
} Order;

static int finished[2];

static void *serve(void *argument) {
    Stream *stream = argument;
    for (Order order;;) {
        while (read(stream->wake[0], &order, sizeof order) < 1) continue;
        order.task(stream, order.argument);
        write(finished[1], "", 1);
    }
}

void start_streams(size_t count) {
    streams = zeroed(stream_count = count, sizeof *streams);
    if (count > 1 && pipe2(finished, 0) != 0) fail("can't make a pipe");
    unsigned long thread;
    for (Stream *stream = streams + 1; stream < streams + count; stream++)
        if (pipe2(stream->wake, 0) != 0 || pthread_create(&thread, NULL, serve, stream) != 0)
            fail("can't start %zu streams", count);
}

static void wait_for_one(void) {
    char byte;
    while (read(finished[0], &byte, 1) < 1) continue;
}

void in_turn(Task *task, const void *argument) {
    task(streams, argument);
    for (size_t index = 1; index < stream_count; index++) {
        write(streams[index].wake[1], &(Order){task, argument}, sizeof(Order));
        wait_for_one();
    }
}

void at_once(Task *task, const void *argument) {
    for (size_t index = 1; index < stream_count; index++)
        write(streams[index].wake[1], &(Order){task, argument}, sizeof(Order));
    task(streams, argument);
    for (size_t index = 1; index < stream_count; index++) wait_for_one();
}
