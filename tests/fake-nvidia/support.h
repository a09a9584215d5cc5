// The switches and the event log, which ops/with-fake-nvidia describes.
#pragma once

#include <stdbool.h>

#define MIB (1024ull * 1024)

// The number in an environment variable, or `fallback` when there is none.
long fake_switch(const char *name, long fallback);

// Logs an event. `format` gives its other JSON members, each with a comma before it, or is NULL.
void fake_log(const char *event, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Logs a call that breaks the API's rules, and returns `error`. FFmpeg ignores the results of
// some calls, such as copies, so a test would not otherwise hear of it.
int fake_misuse(int error, const char *reason);
