// Runs a program that does its own timing.
#pragma once
#include "json.h"

// Answers `execute`.
void execute(const Json *command);
