// FFmpeg refuses a libcuda that lacks any function its loader names, used or not. The build lists
// those from the installed loader, so the list suits whichever FFmpeg the system has. They are weak
// symbols, which give way to the functions of the other files.

#define ERROR_NOT_SUPPORTED 801

static int not_supported(void) {
    return ERROR_NOT_SUPPORTED;
}

#define LOADED(name) int name(void) __attribute__((weak, alias("not_supported")));
#include "loaded_functions.h"
