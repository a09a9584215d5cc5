//! What wgpu does not offer of Vulkan: a device's identity, and memory that can be exported.

use std::os::fd::{FromRawFd, OwnedFd};

use ash::{khr::external_memory_fd, prelude::VkResult, vk};
use wgpu::hal::{api::Vulkan, vulkan};

use crate::{CodecError, error::Result};

const OPAQUE_FD: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::TRANSFER_DST;

pub(crate) struct ExportedMemory {
    pub(super) fd: OwnedFd,
    /// Of the whole allocation, which an importer must be told exactly.
    pub(super) bytes: u64,
    pub(super) is_dedicated: bool,
}

/// What one API reports about a GPU, to match it across Vulkan, CUDA and the kernel, which each
/// number them differently.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuIdentity {
    /// Such as `0000:01:00.0`. Empty where the driver does not report it.
    pub pci_address: String,
    pub uuid: Option<[u8; 16]>,
    /// Its own memory, where it has any and the driver reports it.
    pub memory_bytes: Option<u64>,
}

impl GpuIdentity {
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match self.uuid.zip(other.uuid) {
            Some((own, others)) => own == others,
            None => !self.pci_address.is_empty() && self.pci_address == other.pci_address,
        }
    }

    pub fn of(device: &wgpu::Device) -> Self {
        let pci_address = device.adapter_info().device_pci_bus_id;
        Self { pci_address, ..identity(device).unwrap_or_default() }
    }
}

/// Without the PCI address. `None` unless the device is driven by Vulkan 1.1 or later.
fn identity(device: &wgpu::Device) -> Option<GpuIdentity> {
    // SAFETY: the device is only asked about itself.
    unsafe {
        let hal = device.as_hal::<Vulkan>().filter(|hal| is_version_1_1(hal))?;
        let instance = hal.shared_instance().raw_instance();
        let physical = hal.raw_physical_device();
        let mut id = vk::PhysicalDeviceIDProperties::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut id);
        instance.get_physical_device_properties2(physical, &mut chain);
        let is_discrete = chain.properties.device_type == vk::PhysicalDeviceType::DISCRETE_GPU;
        let memory = instance.get_physical_device_memory_properties(physical);
        let heaps = memory.memory_heaps_as_slice().iter();
        let local = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let memory_bytes = local.map(|heap| heap.size).max().filter(|_| is_discrete);
        Some(GpuIdentity { pci_address: String::new(), uuid: Some(id.device_uuid), memory_bytes })
    }
}

fn is_version_1_1(hal: &vulkan::Device) -> bool {
    hal.shared_instance().instance_api_version() >= vk::API_VERSION_1_1
}

/// A buffer to copy into, in the GPU's own memory, and a descriptor for that memory.
pub(crate) fn exportable_buffer(
    device: &wgpu::Device,
    bytes: u64,
) -> Result<(wgpu::Buffer, ExportedMemory)> {
    // SAFETY: nothing of the device's is destroyed, and what is made here is handed to wgpu.
    let hal = unsafe { device.as_hal::<Vulkan>() };
    let hal = hal.ok_or_else(|| CodecError::Driver("the device is not driven by Vulkan".into()))?;
    let features = export_features(&hal);
    if !features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE) {
        return Err(CodecError::Driver("the Vulkan driver cannot export memory".into()));
    }
    let is_dedicated = features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY);
    let (raw, exported) = allocate(&hal, bytes, is_dedicated)
        .map_err(|error| CodecError::Driver(format!("Vulkan could not export memory: {error}")))?;
    drop(hal);
    let descriptor = wgpu::BufferDescriptor {
        label: None,
        size: bytes,
        usage: wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    };
    // SAFETY: the buffer is this device's, and as described. wgpu never reads it.
    Ok((unsafe { device.create_buffer_from_hal::<Vulkan>(raw, &descriptor) }, exported))
}

fn export_features(hal: &vulkan::Device) -> vk::ExternalMemoryFeatureFlags {
    let mut found = vk::ExternalBufferProperties::default();
    if is_version_1_1(hal) && hal.enabled_device_extensions().contains(&external_memory_fd::NAME) {
        let buffer =
            vk::PhysicalDeviceExternalBufferInfo::default().usage(USAGE).handle_type(OPAQUE_FD);
        let instance = hal.shared_instance().raw_instance();
        let physical = hal.raw_physical_device();
        // SAFETY: a query of a live device, which Vulkan 1.1 has.
        unsafe {
            instance.get_physical_device_external_buffer_properties(physical, &buffer, &mut found)
        };
    }
    found.external_memory_properties.external_memory_features
}

fn allocate(
    hal: &vulkan::Device,
    bytes: u64,
    is_dedicated: bool,
) -> VkResult<(vulkan::Buffer, ExportedMemory)> {
    let instance = hal.shared_instance().raw_instance();
    let device = hal.raw_device();
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(OPAQUE_FD);
    let info = vk::BufferCreateInfo::default().size(bytes).usage(USAGE).push_next(&mut external);
    // SAFETY: each handle is this device's and is used by nothing else. Both are destroyed on any
    // failure, and otherwise belong to the result. The descriptor is new, and so has no other owner.
    unsafe {
        let buffer = device.create_buffer(&info, None)?;
        let required = device.get_buffer_memory_requirements(buffer);
        let types = instance.get_physical_device_memory_properties(hal.raw_physical_device());
        let mut memory = vk::DeviceMemory::null();
        let mut export = || {
            let mut exportable = vk::ExportMemoryAllocateInfo::default().handle_types(OPAQUE_FD);
            let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().buffer(buffer);
            let mut info = vk::MemoryAllocateInfo::default()
                .allocation_size(required.size)
                .memory_type_index(local_memory_type(&types, required.memory_type_bits)?)
                .push_next(&mut exportable);
            if is_dedicated {
                info = info.push_next(&mut dedicated);
            }
            memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let wanted = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(OPAQUE_FD);
            external_memory_fd::Device::new(instance, device).get_memory_fd(&wanted)
        };
        let fd = export().inspect_err(|_| {
            device.destroy_buffer(buffer, None);
            device.free_memory(memory, None);
        })?;
        let exported =
            ExportedMemory { fd: OwnedFd::from_raw_fd(fd), bytes: required.size, is_dedicated };
        Ok((vulkan::Buffer::from_raw_managed(buffer, memory, 0, required.size), exported))
    }
}

/// The first of the `allowed` types, a bit for each, that is the GPU's own.
fn local_memory_type(memory: &vk::PhysicalDeviceMemoryProperties, allowed: u32) -> VkResult<u32> {
    let mut types = memory.memory_types_as_slice().iter().zip(0..);
    let local = types.find(|(kind, index)| {
        allowed >> index & 1 == 1
            && kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    });
    local.map(|(_, index)| index).ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)
}
