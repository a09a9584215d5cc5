//! Finding and opening a graphics device.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bytemuck::Pod;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::Serialize;
use wgpu::{Adapter, Backend, Backends, Buffer, BufferUsages, DeviceType, util::DeviceExt};

type Cache<Key, Value> = Arc<Mutex<FxHashMap<Key, Value>>>;

/// Entry points, whether backs are culled, the test of depth, and the variant.
type RenderPipelineKey = (
    &'static str,
    Option<&'static str>,
    bool,
    Option<(wgpu::TextureFormat, wgpu::CompareFunction)>,
    Option<u32>,
);

/// The graphics API through which a device is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GraphicsApi {
    Vulkan,
    Gl,
    /// By nothing: see [`Gpu::null`].
    Null,
}

#[derive(Clone, Debug, Serialize)]
pub struct AdapterReport {
    pub index: usize,
    pub name: String,
    pub api: GraphicsApi,
    /// Whether it is a software rasteriser, such as lavapipe.
    pub software: bool,
    pub driver: String,
    /// Empty for a software device.
    pub pci_address: String,
}

impl std::fmt::Display for AdapterReport {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.api {
            GraphicsApi::Vulkan => write!(formatter, "{} through Vulkan", self.name),
            GraphicsApi::Gl => write!(formatter, "{} through GL", self.name),
            GraphicsApi::Null => formatter.write_str(&self.name),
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
    pub(crate) layouts: Cache<Vec<wgpu::BindGroupLayoutEntry>, wgpu::BindGroupLayout>,
    pub(crate) render_pipelines: Cache<RenderPipelineKey, wgpu::RenderPipeline>,
    pub(crate) compute_pipelines: Cache<(&'static str, Option<u32>), wgpu::ComputePipeline>,
    pub(crate) samplers: Cache<content::model::Sampler, wgpu::Sampler>,
    /// Without it, as on some GL drivers, every preset is drawn as `low` is.
    pub(crate) can_draw_indirectly: bool,
    /// GL cannot.
    pub(crate) can_upload_depth: bool,
    report: Arc<AdapterReport>,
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
                let reports = adapters.iter().map(|(report, _)| report);
                let known: Vec<_> = reports.map(|it| format!("{} {it}", it.index)).collect();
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

    pub(crate) fn create_buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        let buffer = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&buffer)
    }

    pub(crate) fn create_buffer_with<T: Pod>(&self, items: &[T], usage: BufferUsages) -> Buffer {
        let contents = bytemuck::cast_slice(items);
        let buffer = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
        self.device.create_buffer_init(&buffer)
    }

    fn open_adapter(report: AdapterReport, adapter: &Adapter) -> Result<Self, GpuError> {
        let timestamps =
            wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS;
        let indirect = wgpu::Features::INDIRECT_FIRST_INSTANCE;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & (timestamps | indirect),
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
        let flags = adapter.get_downlevel_capabilities().flags;
        let can_upload_depth =
            flags.contains(wgpu::DownlevelFlags::DEPTH_TEXTURE_AND_BUFFER_COPIES);
        Ok(Self {
            can_draw_indirectly: device.features().contains(indirect),
            device,
            queue,
            layouts: Arc::default(),
            render_pipelines: Arc::default(),
            compute_pipelines: Arc::default(),
            samplers: Arc::default(),
            can_upload_depth,
            report: Arc::new(report),
            failed,
        })
    }
}

/// Real GPUs before software devices, and within each, Vulkan before GL.
fn enumerate(backends: Backends) -> Vec<(AdapterReport, Adapter)> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = backends;
    descriptor.flags = wgpu::InstanceFlags::empty();
    descriptor.backend_options.noop = wgpu::NoopBackendOptions::enabled();
    let instance = wgpu::Instance::new(descriptor);
    let mut adapters = pollster::block_on(instance.enumerate_adapters(backends));
    adapters.sort_by_cached_key(|adapter| {
        let wgpu::AdapterInfo { device_type: kind, backend, .. } = adapter.get_info();
        (kind == DeviceType::Cpu, backend != Backend::Vulkan, kind != DeviceType::DiscreteGpu)
    });
    let report = |index, info: wgpu::AdapterInfo| AdapterReport {
        index,
        name: info.name,
        api: match info.backend {
            Backend::Vulkan => GraphicsApi::Vulkan,
            Backend::Noop => GraphicsApi::Null,
            _ => GraphicsApi::Gl,
        },
        software: info.device_type == DeviceType::Cpu && info.backend != Backend::Noop,
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        pci_address: info.device_pci_bus_id,
    };
    let numbered = adapters.into_iter().enumerate();
    numbered.map(|(index, adapter)| (report(index, adapter.get_info()), adapter)).collect()
}
