// The steps of loading a network and of running it.
#pragma once
#include "api.h"

// options.c
void choose_ncnn_options(Option option, const Json *command);
void describe_ncnn_options(Option option, Text *environment);

// gpu.c
void choose_gpu(Wrapper *net, const Json *command, Text *environment);
void count_layers(Wrapper *net, bool on_vulkan, Loaded *loaded);

// weights.c. With no path, every weight is zero.
void load_weights(Wrapper *net, const char *path);
