//! Finding the GPUs on which a hardware encoder could run, and which of them is rendering.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use ffmpeg_next::{encoder::video::Video, format::Pixel};
use protocol::Size;

use crate::{
    CodecError, EncoderApi, GpuFrame, GpuFrameAllocator, GpuIdentity,
    error::Result,
    ffi::{
        cuda::{self, CudaContext},
        hwcontext::{HwDevice, vaapi_format},
    },
};

/// PCI vendors, as the kernel writes them.
const INTEL: &str = "0x8086";
const NVIDIA: &str = "0x10de";

/// A GPU that an API's encoder could run on.
#[derive(Clone, Debug)]
pub struct EncoderGpu {
    pub identity: GpuIdentity,
    pub is_rendering: bool,
    address: GpuAddress,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum GpuAddress {
    /// CUDA numbers the GPUs in an order of its own.
    CudaOrdinal(i32),
    RenderNode(PathBuf),
}

impl EncoderGpu {
    /// Those of a hardware API, with the one that is `rendering` first. There is at least one.
    pub fn all(api: EncoderApi, rendering: &GpuIdentity) -> Result<Vec<Self>> {
        let found = match api {
            EncoderApi::Nvenc => {
                let addresses = (0..).map(GpuAddress::CudaOrdinal);
                cuda::devices()?.into_iter().zip(addresses).collect()
            }
            _ => render_nodes(Path::new("/"), api),
        };
        let gpus = Self::ranked(found, rendering);
        if gpus.is_empty() {
            return Err(CodecError::Driver("there is no GPU for it".into()));
        }
        Ok(gpus)
    }

    fn ranked(found: Vec<(GpuIdentity, GpuAddress)>, rendering: &GpuIdentity) -> Vec<Self> {
        let mut gpus = Vec::new();
        for (identity, address) in found {
            gpus.push(Self { is_rendering: identity.is_same_as(rendering), identity, address });
        }
        gpus.sort_by_key(|gpu| !gpu.is_rendering);
        gpus
    }

    /// For NVENC this makes a CUDA context, which every encoder that is given the result shares.
    pub fn open(self) -> Result<EncoderDevice> {
        let cuda = match self.address {
            GpuAddress::CudaOrdinal(ordinal) => Some(Arc::new(CudaContext::new(ordinal)?)),
            GpuAddress::RenderNode(_) => None,
        };
        Ok(EncoderDevice { gpu: Some(self), cuda })
    }
}

/// The GPUs under a file system's `root` that VA-API or Quick Sync may drive.
fn render_nodes(root: &Path, api: EncoderApi) -> Vec<(GpuIdentity, GpuAddress)> {
    let entries = root.join("dev/dri").read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let describe = |name: String| {
        let device = root.join("sys/class/drm").join(&name).join("device");
        let read = |file| Some(fs::read_to_string(device.join(file)).ok()?.trim().to_owned());
        let is_suitable = read("vendor").is_none_or(|vendor| match api {
            EncoderApi::QuickSync => vendor == INTEL,
            _ => vendor != NVIDIA,
        });
        let link = device.read_link().unwrap_or_default();
        let identity = GpuIdentity {
            pci_address: link.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            uuid: None,
            memory_bytes: read("mem_info_vram_total").and_then(|bytes| bytes.parse().ok()),
        };
        is_suitable.then(|| (identity, GpuAddress::RenderNode(root.join("dev/dri").join(name))))
    };
    names.into_iter().filter(|name| name.starts_with("renderD")).filter_map(describe).collect()
}

/// Where an encoder runs. The default is the CPU. Clones share one CUDA context.
#[derive(Clone, Debug, Default)]
pub struct EncoderDevice {
    gpu: Option<EncoderGpu>,
    cuda: Option<Arc<CudaContext>>,
}

impl EncoderDevice {
    pub fn gpu(&self) -> Option<&EncoderGpu> {
        self.gpu.as_ref()
    }

    /// The GPU's free memory, where the driver reports it.
    pub fn free_memory_bytes(&self) -> Option<u64> {
        self.cuda.as_ref()?.free_memory_bytes().ok()
    }

    /// A source of frames that `rendering` can fill and an encoder here can read without a copy, or
    /// why there is none. `None` for an API that always reads back.
    pub fn frame_allocator(&self, rendering: &wgpu::Device) -> Option<Result<GpuFrameAllocator>> {
        let context = self.cuda.clone()?;
        Some(match self.gpu.as_ref()?.is_rendering {
            true => Ok(GpuFrameAllocator { device: rendering.clone(), context }),
            false => Err(CodecError::Driver("the encoder is not on the GPU that draws".into())),
        })
    }

    pub(crate) fn shares_context_with(&self, frame: &GpuFrame) -> bool {
        self.cuda.as_ref().is_some_and(|context| Arc::ptr_eq(context, frame.context()))
    }

    /// Makes an encoder that is yet to be opened run here.
    pub(crate) fn attach(&self, api: EncoderApi, encoder: &mut Video, size: Size) -> Result<()> {
        let address = self.gpu.as_ref().map(|gpu| &gpu.address);
        match (api, &self.cuda, address) {
            (EncoderApi::Software, ..) => {}
            (EncoderApi::Nvenc, Some(context), _) => {
                context.device().frames(Pixel::CUDA, size)?.attach(encoder);
            }
            (EncoderApi::Vaapi, _, Some(GpuAddress::RenderNode(path))) => {
                HwDevice::vaapi(path)?.frames(vaapi_format(), size)?.attach(encoder);
            }
            (EncoderApi::QuickSync, _, Some(GpuAddress::RenderNode(path))) => {
                HwDevice::quick_sync(path)?.attach(encoder);
            }
            _ => return Err(CodecError::Driver("it was given no GPU of its kind".into())),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For a machine with an Intel, an AMD and an NVIDIA GPU: each candidate's render node, and
    /// whether it draws.
    fn candidates(api: EncoderApi, rendering: &str) -> Vec<(String, bool)> {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        fs::create_dir_all(at("dev/dri/card0")).unwrap();
        for (node, address, vendor) in [
            ("renderD128", "0000:00:02.0", INTEL),
            ("renderD129", "0000:03:00.0", "0x1002"),
            ("renderD130", "0000:83:00.0", NVIDIA),
        ] {
            for folder in
                [format!("dev/dri/{node}"), format!("sys/class/drm/{node}"), address.into()]
            {
                fs::create_dir_all(at(&folder)).unwrap();
            }
            fs::write(at(address).join("vendor"), format!("{vendor}\n")).unwrap();
            let link = at(&format!("sys/class/drm/{node}/device"));
            std::os::unix::fs::symlink(at(address), link).unwrap();
        }
        let rendering = GpuIdentity { pci_address: rendering.into(), ..GpuIdentity::default() };
        let gpus = EncoderGpu::ranked(render_nodes(root.path(), api), &rendering).into_iter();
        gpus.map(|gpu| {
            let GpuAddress::RenderNode(path) = gpu.address else { panic!("it is not CUDA's") };
            (path.file_name().unwrap().to_str().unwrap().to_owned(), gpu.is_rendering)
        })
        .collect()
    }

    #[test]
    fn among_several_gpus_the_one_that_draws_is_tried_first() {
        assert_eq!(
            candidates(EncoderApi::Vaapi, "0000:03:00.0"),
            [("renderD129".into(), true), ("renderD128".into(), false)]
        );
    }

    #[test]
    fn a_gpu_that_does_not_draw_is_never_taken_for_the_one_that_does() {
        for rendering in ["0000:83:00.0", ""] {
            assert_eq!(
                candidates(EncoderApi::QuickSync, rendering),
                [("renderD128".into(), false)]
            );
        }
    }
}
