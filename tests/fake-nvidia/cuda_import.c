// Imports the memory that lavapipe exports, as CUDA imports that of NVIDIA's Vulkan driver.

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cuda.h"

// Lavapipe's opaque descriptor is a memory file that starts with these: see Mesa's os_memory_fd.c.
typedef struct {
    size_t file_size;
    size_t data_offset;
} MesaHeader;

struct CUextMemory_st {
    struct CUextMemory_st *next;
    CUcontext context;
    int file;
    MesaHeader header;
    uint8_t *mapping;
    size_t size;
};

static CUexternalMemory imports;

static bool read_header(int file, MesaHeader *header) {
    struct stat status;
    if (fstat(file, &status) != 0 || pread(file, header, sizeof *header, 0) != sizeof *header) return false;
    return header->file_size == (size_t)status.st_size && header->data_offset >= sizeof *header &&
           header->data_offset < header->file_size;
}

// The link that points to an import, or NULL when there is no such import.
static CUexternalMemory *find_link(CUexternalMemory import) {
    for (CUexternalMemory *link = &imports; *link; link = &(*link)->next) {
        if (*link == import) return link;
    }
    return NULL;
}

static void destroy(CUexternalMemory *link) {
    CUexternalMemory import = *link;
    *link = import->next;
    fake_revoke_buffers(import);
    munmap(import->mapping, import->header.file_size);
    if (close(import->file) != 0) fake_misuse(0, "an imported descriptor, which the driver owns, was closed");
    fake_refund_memory(import->size);
    free(import);
}

CUresult cuImportExternalMemory(CUexternalMemory *imported, const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *description) {
    LOCK_DRIVER();
    CUcontext context;
    TRY(fake_current_context(&context));
    if (fake_switch("FAKE_NVIDIA_OTHER_GPU", 0) || fake_switch("FAKE_NVIDIA_NO_IMPORT", 0)) return ERROR_UNKNOWN;

    // The only flag marks a dedicated allocation.
    if (description->type != CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD || description->flags > 1) {
        return fake_misuse(ERROR_INVALID_VALUE, "an import has the wrong type or flags");
    }
    int file = description->handle.fd;
    size_t size = description->size;
    MesaHeader header;
    if (!read_header(file, &header)) return fake_misuse(ERROR_UNKNOWN, "the descriptor is not exported Vulkan memory");
    if (size == 0 || size > header.file_size - header.data_offset) {
        return fake_misuse(ERROR_INVALID_VALUE, "an import is empty, or larger than the exported memory");
    }

    uint8_t *mapping = mmap(NULL, header.file_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapping == MAP_FAILED) return ERROR_OUT_OF_MEMORY;
    CUexternalMemory import = malloc(sizeof *import);
    // On a real GPU, what Vulkan allocated comes out of the same memory.
    if (!import || !fake_charge_memory(size)) {
        free(import);
        munmap(mapping, header.file_size);
        return ERROR_OUT_OF_MEMORY;
    }
    *import = (struct CUextMemory_st){
        .next = imports,
        .context = context,
        .file = file,
        .header = header,
        .mapping = mapping,
        .size = size,
    };
    imports = import;
    *imported = import;
    fake_log("import", NULL);
    return CUDA_SUCCESS;
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *address, CUexternalMemory import, const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *buffer) {
    LOCK_DRIVER();
    CUcontext context;
    TRY(fake_current_context(&context));
    if (!find_link(import) || import->context != context) return fake_misuse(ERROR_INVALID_HANDLE, "the context has no such import");
    if (buffer->flags || buffer->size == 0 || buffer->size > import->size || buffer->offset > import->size - buffer->size) {
        return fake_misuse(ERROR_INVALID_VALUE, "a mapped buffer has flags, or is not within its import");
    }
    uint8_t *bytes = import->mapping + import->header.data_offset + buffer->offset;
    return fake_add_allocation(context, bytes, buffer->size, import, address);
}

CUresult cuDestroyExternalMemory(CUexternalMemory import) {
    LOCK_DRIVER();
    CUcontext context;
    TRY(fake_current_context(&context));
    CUexternalMemory *link = find_link(import);
    if (!link) return fake_misuse(ERROR_INVALID_HANDLE, "the import to destroy does not exist");
    destroy(link);
    return CUDA_SUCCESS;
}

void fake_destroy_imports(CUcontext context) {
    for (CUexternalMemory *link = &imports; *link;) {
        if ((*link)->context == context) destroy(link);
        else link = &(*link)->next;
    }
}
