//! Finding, for a hardware encoder, the GPU that draws.

use std::path::{Path, PathBuf};

use super::ffi;

/// One GPU, as each kind of encoder names it. With the default, an encoder takes the first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EncoderDevice {
    /// For VA-API and Quick Sync.
    pub(super) render_node: Option<PathBuf>,
    /// For NVENC. CUDA numbers the GPUs in an order of its own.
    pub(super) cuda_index: Option<i32>,
    /// Where the driver tells.
    pub(crate) memory_bytes: Option<u64>,
}

impl EncoderDevice {
    /// The GPU at a PCI address such as `0000:01:00.0`.
    pub(crate) fn at(pci_address: &str) -> Self {
        let described = Self::described_in(Path::new("/sys/bus/pci/devices"), pci_address);
        let cuda = ffi::cuda_device(pci_address);
        Self {
            cuda_index: cuda.map(|(index, _)| index),
            memory_bytes: cuda.map(|(_, bytes)| bytes).or(described.memory_bytes),
            ..described
        }
    }

    #[cfg(test)]
    pub(crate) fn with_render_node(path: &str) -> Self {
        Self { render_node: Some(path.into()), ..Self::default() }
    }

    fn described_in(devices: &Path, pci_address: &str) -> Self {
        let device = devices.join(pci_address);
        let mut nodes = device
            .join("drm")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        let render_node = nodes.find(|name| name.as_encoded_bytes().starts_with(b"renderD"));
        let memory =
            std::fs::read_to_string(device.join("mem_info_vram_total")).unwrap_or_default();
        Self {
            render_node: render_node.map(|name| Path::new("/dev/dri").join(name)),
            cuda_index: None,
            memory_bytes: memory.trim().parse().ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn among_several_gpus_the_encoder_gets_the_one_that_draws() {
        let devices = tempfile::tempdir().unwrap();
        for node in
            ["0000:03:00.0/drm/renderD129", "0000:83:00.0/drm/card0", "0000:83:00.0/drm/renderD128"]
        {
            fs::create_dir_all(devices.path().join(node)).unwrap();
        }
        let node_at = |address| EncoderDevice::described_in(devices.path(), address).render_node;

        assert_eq!(node_at("0000:03:00.0"), Some("/dev/dri/renderD129".into()));
        assert_eq!(node_at("0000:83:00.0"), Some("/dev/dri/renderD128".into()));
        assert_eq!(node_at(""), None);
    }
}
