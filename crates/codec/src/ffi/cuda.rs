//! The few calls of CUDA's driver API that FFmpeg does not make for us. Types follow `cuda.h`.

use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    os::fd::{AsRawFd, IntoRawFd},
    ptr,
    sync::{Arc, LazyLock},
};

use libloading::Library;

use super::{ffmpeg, hwcontext::HwDevice, vulkan::ExportedMemory};
use crate::{CodecError, GpuIdentity, error::Result};

const HANDLE_TYPE_OPAQUE_FD: c_uint = 1;
const EXTERNAL_MEMORY_DEDICATED: c_uint = 1;

/// `CUDA_EXTERNAL_MEMORY_HANDLE_DESC`.
#[repr(C)]
#[derive(Default)]
struct HandleDescription {
    kind: c_uint,
    handle: HandleUnion,
    size: u64,
    flags: c_uint,
    reserved: [c_uint; 16],
}

/// A union of a descriptor and two pointers.
#[repr(C, align(8))]
#[derive(Default)]
struct HandleUnion {
    fd: c_int,
    rest: [c_int; 3],
}

/// `CUDA_EXTERNAL_MEMORY_BUFFER_DESC`.
#[repr(C)]
#[derive(Default)]
struct BufferDescription {
    offset: u64,
    size: u64,
    flags: c_uint,
    reserved: [c_uint; 16],
}

/// Declares `CudaDriver`, with a method for each function that turns its status into a `Result`.
macro_rules! driver {
    ($($name:ident = $symbol:literal ($($argument:ident: $kind:ty),*);)*) => {
        struct CudaDriver {
            $($name: unsafe extern "C" fn($($kind),*) -> c_int,)*
            error_string: unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int,
            _library: Library,
        }

        impl CudaDriver {
            fn load() -> Result<Self, libloading::Error> {
                // SAFETY: FFmpeg loads this library too, and the signatures are those of `cuda.h`.
                unsafe {
                    let library = Library::new("libcuda.so.1")?;
                    Ok(Self {
                        $($name: *library.get($symbol.as_bytes())?,)*
                        error_string: *library.get(b"cuGetErrorString")?,
                        _library: library,
                    })
                }
            }

            $(unsafe fn $name(&self, $($argument: $kind),*) -> Result<()> {
                // SAFETY: the caller keeps to the function's documentation.
                self.check($symbol, unsafe { (self.$name)($($argument),*) })
            })*
        }
    };
}

driver! {
    init = "cuInit"(flags: c_uint);
    device_count = "cuDeviceGetCount"(count: *mut c_int);
    device = "cuDeviceGet"(device: *mut c_int, ordinal: c_int);
    uuid = "cuDeviceGetUuid"(uuid: *mut [u8; 16], device: c_int);
    pci_address = "cuDeviceGetPCIBusId"(text: *mut c_char, length: c_int, device: c_int);
    total_memory = "cuDeviceTotalMem_v2"(bytes: *mut usize, device: c_int);
    push_context = "cuCtxPushCurrent_v2"(context: *mut c_void);
    pop_context = "cuCtxPopCurrent_v2"(context: *mut *mut c_void);
    memory_info = "cuMemGetInfo_v2"(free: *mut usize, total: *mut usize);
    import = "cuImportExternalMemory"(memory: *mut *mut c_void, handle: *const HandleDescription);
    map = "cuExternalMemoryGetMappedBuffer"(
        address: *mut u64, memory: *mut c_void, buffer: *const BufferDescription
    );
    free = "cuMemFree_v2"(address: u64);
    destroy_import = "cuDestroyExternalMemory"(memory: *mut c_void);
}

impl CudaDriver {
    fn get() -> Result<&'static Self> {
        static DRIVER: LazyLock<Result<CudaDriver, libloading::Error>> =
            LazyLock::new(CudaDriver::load);
        DRIVER.as_ref().map_err(|error| CodecError::Driver(error.to_string()))
    }

    fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut text = ptr::null();
        // SAFETY: the driver gives one of its constant strings, or null.
        let text = unsafe {
            (self.error_string)(status, &mut text);
            if text.is_null() { c"an unknown error" } else { CStr::from_ptr(text) }
        };
        Err(CodecError::Driver(format!("{function} failed: {}", text.to_string_lossy())))
    }
}

/// NVIDIA's GPUs, by their ordinals.
pub(crate) fn devices() -> Result<Vec<GpuIdentity>> {
    let driver = CudaDriver::get()?;
    let mut count = 0;
    // SAFETY: the pointer is to a local of the right type.
    unsafe {
        driver.init(0)?;
        driver.device_count(&mut count)?;
    }
    let describe = |ordinal| {
        let mut device = 0;
        let mut uuid = [0; 16];
        let mut address = [0_u8; 32];
        let mut bytes = 0;
        // SAFETY: each pointer is to a local of the right type, and the text's length is given.
        unsafe {
            driver.device(&mut device, ordinal)?;
            driver.uuid(&mut uuid, device)?;
            driver.pci_address(address.as_mut_ptr().cast(), address.len() as c_int, device)?;
            driver.total_memory(&mut bytes, device)?;
        }
        let address = CStr::from_bytes_until_nul(&address).unwrap_or_default();
        Ok(GpuIdentity {
            pci_address: address.to_string_lossy().to_lowercase(),
            uuid: Some(uuid),
            memory_bytes: Some(bytes as u64),
        })
    };
    (0..count).map(describe).collect()
}

/// A CUDA context, which FFmpeg makes and owns. Each takes hundreds of megabytes of its GPU.
#[derive(Debug)]
pub(crate) struct CudaContext(HwDevice);

impl CudaContext {
    pub(crate) fn new(ordinal: i32) -> Result<Self> {
        ffmpeg::prepare();
        Ok(Self(HwDevice::cuda(ordinal)?))
    }

    pub(crate) fn device(&self) -> &HwDevice {
        &self.0
    }

    pub(crate) fn free_memory_bytes(&self) -> Result<u64> {
        let mut free = 0;
        let mut total = 0;
        // SAFETY: the pointers are to locals of the right type.
        self.while_current(|driver| unsafe { driver.memory_info(&mut free, &mut total) })?;
        Ok(free as u64)
    }

    fn while_current(&self, work: impl FnOnce(&CudaDriver) -> Result<()>) -> Result<()> {
        let driver = CudaDriver::get()?;
        // SAFETY: the device is CUDA's, and keeps its context alive.
        unsafe { driver.push_context(self.0.cuda_context())? };
        let result = work(driver);
        // SAFETY: this undoes the push, on the same thread.
        result.and(unsafe { driver.pop_context(&mut ptr::null_mut()) })
    }
}

/// Vulkan's memory, as CUDA addresses it.
pub(crate) struct ImportedMemory {
    context: Arc<CudaContext>,
    memory: *mut c_void,
    address: u64,
}

// SAFETY: CUDA's handles may be used from any thread, and this one only ever is to destroy it.
unsafe impl Send for ImportedMemory {}
// SAFETY: as above.
unsafe impl Sync for ImportedMemory {}

impl ImportedMemory {
    /// Maps the first `bytes` of `exported`, which must be from the context's own GPU.
    pub(crate) fn new(
        context: &Arc<CudaContext>,
        exported: ExportedMemory,
        bytes: u64,
    ) -> Result<Self> {
        let handle = HandleDescription {
            kind: HANDLE_TYPE_OPAQUE_FD,
            handle: HandleUnion { fd: exported.fd.as_raw_fd(), ..HandleUnion::default() },
            size: exported.bytes,
            flags: if exported.is_dedicated { EXTERNAL_MEMORY_DEDICATED } else { 0 },
            ..HandleDescription::default()
        };
        let buffer = BufferDescription { size: bytes, ..BufferDescription::default() };
        let mut imported = Self { context: context.clone(), memory: ptr::null_mut(), address: 0 };
        // SAFETY: the descriptions are whole. An import that works takes the descriptor over.
        context.while_current(|driver| unsafe {
            driver.import(&mut imported.memory, &handle)?;
            _ = exported.fd.into_raw_fd();
            driver.map(&mut imported.address, imported.memory, &buffer)
        })?;
        Ok(imported)
    }

    pub(crate) fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    pub(crate) fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for ImportedMemory {
    fn drop(&mut self) {
        // SAFETY: each is released once, if it was ever made, and the mapping first.
        let released = self.context.while_current(|driver| unsafe {
            if self.address != 0 {
                driver.free(self.address)?;
            }
            if self.memory.is_null() { Ok(()) } else { driver.destroy_import(self.memory) }
        });
        if let Err(error) = released {
            tracing::warn!(%error, "a frame's memory could not be released");
        }
    }
}
