// Feeds ncnn its weights, counting them, as ncnn itself accepts a .bin that is too long.
#include "link.h"
#include "net.h"

static int weights_fd;
static size_t bytes_taken;

static size_t read_zeros(Reader *reader, void *into, size_t size) {
    (void)reader;
    memset(into, 0, size);
    return size;
}

static size_t read_file(Reader *reader, void *into, size_t size) {
    (void)reader;
    size_t done = 0;
    for (long count; done < size && (count = read(weights_fd, (char *)into + done, size - done)) > 0;)
        done += count;
    bytes_taken += done;
    // At once, since older releases carry on after a short read and crash.
    if (done < size) fail("the .bin is too short for this network, at %zu bytes", bytes_taken);
    return done;
}

void load_weights(Wrapper *net, const char *path) {
    if (path && (weights_fd = open(path, O_RDONLY)) < 0) fail("can't open the weights at %s", path);
    bytes_taken = 0;
    Reader *reader = ncnn.datareader_create();
    reader->read = path ? read_file : read_zeros;
    start_listening();
    int status = ncnn.net_load_model_datareader(net, reader);
    const char *said = stop_listening(NULL);
    if (status != 0) fail("can't load the network's weights: %s", said);
    char extra;
    if (path && read(weights_fd, &extra, 1) > 0)
        fail("the .bin is too long for this network, which takes %zu bytes", bytes_taken);
}
