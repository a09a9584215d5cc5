#include "support.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

long fake_switch(const char *name, long fallback) {
    const char *value = getenv(name);
    return value && *value ? strtol(value, NULL, 10) : fallback;
}

void fake_log(const char *event, const char *format, ...) {
    const char *path = getenv("FAKE_NVIDIA_LOG");
    if (!path || !*path) return;

    char members[384] = "";
    if (format) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(members, sizeof members, format, arguments);
        va_end(arguments);
    }
    char line[512];
    int length = snprintf(line, sizeof line, "{\"event\":\"%.32s\"%s}\n", event, members);

    // One appending write keeps the lines of different threads and processes apart.
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || write(file, line, length) != length) perror("FAKE_NVIDIA_LOG");
    if (file >= 0) close(file);
}

int fake_misuse(int error, const char *reason) {
    fprintf(stderr, "fake NVIDIA driver: %s\n", reason);
    fake_log("misuse", ",\"reason\":\"%s\"", reason);
    return error;
}
