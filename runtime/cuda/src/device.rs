//! Finds GPUs, and starts sessions on them.

use std::ffi::{CStr, c_int};
use std::sync::Arc;

use crosscl_abi::binary::{Code, Image};
use crosscl_abi::gpu::Grid;
use crosscl_abi::target::{Architecture, FloatAbi, Machine, Target};
use crosscl_core::build::VariantPolicy;
use crosscl_core::driver::{self, Allocation, DeviceError, DeviceInfo, DeviceKind};

use crate::api::{self, Api, Status};
use crate::bell::Bell;
use crate::context::Context;
use crate::geometry::Limits;
use crate::memory::{DeviceMemory, PinnedMemory};
use crate::staging::Staging;
use crate::stream::Stream;
use crate::{module, ptx};

const NVIDIA_PCI_ID: u32 = 0x10de;

/// The room for a kernel's parameters, on every GPU.
const PARAMETER_BYTES: usize = 4096;

/// The `CUdevice_attribute`s that are used. The x limits are followed by those for y and z.
#[derive(Clone, Copy)]
enum Attribute {
    BlockThreads = 1,
    BlockSizeX = 2,
    GridSizeX = 5,
    SharedBytes = 8,
    ClockKilohertz = 13,
    Multiprocessors = 16,
    CacheBytes = 38,
    MultiprocessorThreads = 39,
    UnifiedAddressing = 41,
    MajorVersion = 75,
    MinorVersion = 76,
    ReservedSharedBytes = 111,
}

struct Gpu {
    api: &'static Api,
    handle: c_int,
    limits: Limits,
    info: DeviceInfo,
}

struct Session {
    context: Arc<Context>,
    staging: Arc<Staging>,
    bell: Arc<Bell>,
}

/// Gives the target for a GPU, or the reason why there is none.
type ChooseTarget<'a> = &'a dyn Fn(&mut Machine) -> Result<Target, DeviceError>;

/// Every GPU that has a target. Without a driver there are none.
pub fn discover(
    choose_target: ChooseTarget,
    variants: VariantPolicy,
) -> Result<Vec<Arc<dyn driver::Device>>, DeviceError> {
    let Some(api) = api::load() else {
        return Ok(Vec::new());
    };
    let (mut count, mut version) = (0, 0);
    // SAFETY: these calls only store an integer each.
    unsafe {
        match (api.init)(0) {
            Status::NO_DEVICE => return Ok(Vec::new()),
            status => status.check("starting the CUDA driver")?,
        }
        (api.device_count)(&mut count).check("counting GPUs")?;
        (api.driver_version)(&mut version).check("asking for the driver's version")?;
    }
    let mut found: Vec<Arc<dyn driver::Device>> = Vec::new();
    for ordinal in 0..count {
        match Gpu::probe(api, ordinal, ptx_version(version), choose_target, variants) {
            Ok(gpu) => found.push(Arc::new(gpu)),
            Err(error) => tracing::warn!("GPU {ordinal} is left out: {error}"),
        }
    }
    Ok(found)
}

/// A PTX version, times ten, that a driver for this CUDA version is sure to accept.
fn ptx_version(cuda_version: c_int) -> c_int {
    match (cuda_version / 1000, cuda_version % 1000 / 10) {
        (..=9, _) => 60,
        (10, minor) => 63 + minor,
        (11, minor) => 70 + minor,
        (12, minor @ ..=5) => 80 + minor,
        (12, minor) => 79 + minor,
        _ => 90,
    }
}

impl Gpu {
    fn probe(
        api: &'static Api,
        ordinal: c_int,
        ptx_version: c_int,
        choose_target: ChooseTarget,
        variants: VariantPolicy,
    ) -> Result<Gpu, DeviceError> {
        let (mut handle, mut memory, mut name, mut uuid) = (0, 0, [0u8; 256], [0; 16]);
        // SAFETY: each call stores into a variable of the size that it is told or expects.
        unsafe {
            (api.device)(&mut handle, ordinal).check("finding it")?;
            (api.device_memory)(&mut memory, handle).check("asking for its memory")?;
            (api.device_uuid)(&mut uuid, handle).check("asking for its UUID")?;
            (api.device_name)(name.as_mut_ptr().cast(), name.len() as c_int, handle)
                .check("asking for its name")?;
        }
        let numbered = |attribute: c_int| {
            let mut value = 0;
            // SAFETY: CUDA stores an integer.
            let status = unsafe { (api.device_attribute)(&mut value, attribute, handle) };
            status.check("asking for a limit").map(|()| value as u64)
        };
        let get = |attribute: Attribute| numbered(attribute as c_int);
        let along_axes = |x: Attribute| -> Result<[u64; 3], DeviceError> {
            Ok([
                get(x)?,
                numbered(x as c_int + 1)?,
                numbered(x as c_int + 2)?,
            ])
        };

        let generation = 10 * get(Attribute::MajorVersion)? + get(Attribute::MinorVersion)?;
        let mut machine = Machine {
            architecture: Architecture::Nvptx64,
            float_abi: FloatAbi::Hard,
            features: vec![format!("sm_{generation}"), format!("ptx{ptx_version}")],
        };
        let target = choose_target(&mut machine)?;
        let limits = Limits {
            grid_size: along_axes(Attribute::GridSizeX)?,
            block_size: along_axes(Attribute::BlockSizeX)?,
            block_threads: get(Attribute::BlockThreads)?,
            multiprocessors: get(Attribute::Multiprocessors)?,
            multiprocessor_threads: get(Attribute::MultiprocessorThreads)?,
            // Drivers that do not know this attribute reserve nothing.
            reserved_shared_bytes: get(Attribute::ReservedSharedBytes).unwrap_or(0),
        };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        let info = DeviceInfo {
            name: name.to_string_lossy().into_owned(),
            vendor: "NVIDIA Corporation".into(),
            vendor_id: NVIDIA_PCI_ID,
            uuid,
            kind: DeviceKind::Gpu,
            target,
            machine,
            variants,
            compute_units: limits.multiprocessors as u32,
            divisible: false,
            clock_mhz: (get(Attribute::ClockKilohertz)? / 1000) as u32,
            shares_host_memory: false,
            reaches_pinned_memory: get(Attribute::UnifiedAddressing)? != 0,
            global_memory_bytes: memory as u64,
            max_allocation_bytes: memory as u64 / 2,
            cache_bytes: get(Attribute::CacheBytes)?,
            cache_line_bytes: 128,
            local_memory_bytes: get(Attribute::SharedBytes)?,
            // Constant buffers are in global memory, so this is only what programs tend to expect.
            max_constant_bytes: 1 << 20,
            max_argument_bytes: (PARAMETER_BYTES - size_of::<Grid>().next_multiple_of(256)) as u32,
            max_group_size: limits.block_threads,
            max_local_size: limits.block_size,
        };
        Ok(Gpu {
            api,
            handle,
            limits,
            info,
        })
    }
}

impl driver::Device for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn start(&self) -> Result<Arc<dyn driver::Session>, DeviceError> {
        let context = Arc::new(Context::create(self.api, self.handle, self.limits)?);
        let staging = Arc::new(Staging::new(context.clone()));
        let bell = Arc::new(Bell::new(&context)?);
        Ok(Arc::new(Session {
            context,
            staging,
            bell,
        }))
    }

    fn import_binary(&self, binary: &[u8]) -> Option<Result<Image, DeviceError>> {
        ptx::import(binary, &self.info.target)
    }
}

impl driver::Session for Session {
    fn allocate(&self, bytes: u64) -> Result<Box<dyn Allocation>, DeviceError> {
        Ok(Box::new(DeviceMemory::new(&self.context, bytes)?))
    }

    fn allocate_pinned(&self, bytes: u64) -> Result<Option<Box<dyn Allocation>>, DeviceError> {
        Ok(Some(Box::new(PinnedMemory::new(&self.context, bytes)?)))
    }

    fn load(&self, code: &Code) -> Result<Vec<Arc<dyn driver::Function>>, DeviceError> {
        module::load(&self.context, code)
    }

    fn create_stream(&self) -> Result<Box<dyn driver::Stream>, DeviceError> {
        Ok(Box::new(Stream::new(
            &self.context,
            self.staging.clone(),
            self.bell.clone(),
        )?))
    }
}

#[cfg(test)]
mod tests {
    use super::ptx_version;

    #[test]
    fn ptx_versions_follow_the_release_history() {
        let releases = [
            (10_000, 63),
            (11_080, 78),
            (12_050, 85),
            (12_060, 85),
            (12_090, 88),
        ];
        for (cuda, ptx) in releases {
            assert_eq!(ptx_version(cuda), ptx, "CUDA {cuda}");
        }
    }
}
