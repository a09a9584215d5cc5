//! Finding and opening a graphics device.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use serde::Serialize;
use wgpu::{Adapter, AdapterInfo, Backend, Backends, DeviceType};

/// How a device is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Vulkan,
    Gl,
    /// By nothing: see [`Gpu::null`].
    Null,
}

#[derive(Clone, Debug, Serialize)]
pub struct AdapterReport {
    pub index: usize,
    pub name: String,
    pub api: Api,
    /// Drawn by the processor.
    pub software: bool,
    pub driver: String,
    /// Empty for a software device.
    pub pci_address: String,
}

impl std::fmt::Display for AdapterReport {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.api {
            Api::Vulkan => write!(formatter, "{} through Vulkan", self.name),
            Api::Gl => write!(formatter, "{} through GL", self.name),
            Api::Null => formatter.write_str(&self.name),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error(
        "no Vulkan driver was found. Install your GPU's driver or, for a machine without a GPU, Mesa's \
         (on Debian and Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1)"
    )]
    NoDriver,
    #[error("no adapter matches \"{wanted}\". There are: {known}")]
    NoMatch { wanted: String, known: String },
    #[error("{0} cannot be opened: {1}")]
    Open(String, wgpu::RequestDeviceError),
    #[error("the graphics device has failed; the log has the cause")]
    Lost,
}

/// An open device. Clones share it.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// Whether depths can be uploaded, which GL does not allow.
    pub(crate) takes_depth: bool,
    report: AdapterReport,
    failed: Arc<AtomicBool>,
}

impl Gpu {
    /// Every adapter, the one that would be chosen first.
    pub fn adapters() -> Vec<AdapterReport> {
        enumerate(Backends::VULKAN | Backends::GL).into_iter().map(|(report, _)| report).collect()
    }

    /// Opens the adapter with this index or part of a name, or else the best.
    pub fn open(wanted: Option<&str>) -> Result<Self, GpuError> {
        let Some(wanted) = wanted else { return Self::open_best(Backends::VULKAN) };
        let adapters = enumerate(Backends::VULKAN | Backends::GL);
        let matches = |report: &AdapterReport| match wanted.parse::<usize>() {
            Ok(index) if index < adapters.len() => index == report.index,
            _ => wanted.len() > 1 && report.name.to_lowercase().contains(&wanted.to_lowercase()),
        };
        match adapters.iter().find(|(report, _)| matches(report)) {
            Some((report, adapter)) => Self::open_adapter(report.clone(), adapter),
            None if adapters.is_empty() => Err(GpuError::NoDriver),
            None => {
                let known: Vec<_> = adapters
                    .iter()
                    .map(|(report, _)| format!("{} {report}", report.index))
                    .collect();
                Err(GpuError::NoMatch { wanted: wanted.to_owned(), known: known.join("; ") })
            }
        }
    }

    /// A device that takes every command and draws nothing. It is driven as a GPU is, so what a frame
    /// costs on it is what the renderer and wgpu cost.
    pub fn null() -> Result<Self, GpuError> {
        Self::open_best(Backends::NOOP)
    }

    fn open_best(backends: Backends) -> Result<Self, GpuError> {
        let (report, adapter) = enumerate(backends).into_iter().next().ok_or(GpuError::NoDriver)?;
        Self::open_adapter(report, &adapter)
    }

    pub fn report(&self) -> &AdapterReport {
        &self.report
    }

    pub fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }

    /// For an encoder to find this GPU, and to share its memory.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    fn open_adapter(report: AdapterReport, adapter: &Adapter) -> Result<Self, GpuError> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features()
                & (wgpu::Features::TIMESTAMP_QUERY
                    | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS),
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let opened = pollster::block_on(adapter.request_device(&descriptor));
        let (device, queue) = opened.map_err(|error| GpuError::Open(report.name.clone(), error))?;
        let failed = Arc::new(AtomicBool::new(false));
        let on_error = failed.clone();
        let on_loss = failed.clone();
        device.on_uncaptured_error(Arc::new(move |error| {
            if !on_error.swap(true, Ordering::Relaxed) {
                tracing::error!(%error, "the graphics device reported an error");
            }
        }));
        device.set_device_lost_callback(move |reason, message| {
            if reason != wgpu::DeviceLostReason::Destroyed {
                tracing::error!(message, "the graphics device was lost");
                on_loss.store(true, Ordering::Relaxed);
            }
        });
        let takes_depth = adapter
            .get_downlevel_capabilities()
            .flags
            .contains(wgpu::DownlevelFlags::DEPTH_TEXTURE_AND_BUFFER_COPIES);
        Ok(Self { device, queue, takes_depth, report, failed })
    }
}

/// Real GPUs before software devices, and within each, Vulkan before GL.
fn enumerate(backends: Backends) -> Vec<(AdapterReport, Adapter)> {
    let flags = wgpu::InstanceFlags::empty();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags,
        backend_options: wgpu::BackendOptions {
            noop: wgpu::NoopBackendOptions::enabled(),
            ..Default::default()
        },
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let mut adapters: Vec<_> = pollster::block_on(instance.enumerate_adapters(backends))
        .into_iter()
        .map(|adapter| (adapter.get_info(), adapter))
        .collect();
    adapters.sort_by_key(|(info, _)| {
        (
            info.device_type == DeviceType::Cpu,
            info.backend != Backend::Vulkan,
            info.device_type != DeviceType::DiscreteGpu,
        )
    });
    let report = |index, info: AdapterInfo| AdapterReport {
        index,
        name: info.name,
        api: match info.backend {
            Backend::Vulkan => Api::Vulkan,
            Backend::Noop => Api::Null,
            _ => Api::Gl,
        },
        software: info.device_type == DeviceType::Cpu && info.backend != Backend::Noop,
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        pci_address: info.device_pci_bus_id,
    };
    adapters
        .into_iter()
        .enumerate()
        .map(|(index, (info, adapter))| (report(index, info), adapter))
        .collect()
}
