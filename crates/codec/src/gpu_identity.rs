//! Matching a GPU across Vulkan, CUDA and the kernel, which each number them differently.

/// What one API reports about a GPU.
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
}
