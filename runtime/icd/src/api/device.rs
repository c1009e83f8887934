//! Sub-devices and timers.

use crosscl_core::{Device, Partition, Result, ensure, error, os};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{self, In, Out, Raw, Ref};

#[entry(clCreateSubDevices)]
fn create_sub_devices(
    device: Ref<Device>,
    properties: In<cl_device_partition_property>,
    capacity: u32,
    devices: Out<Raw>,
    count: Out<u32>,
) -> Result<()> {
    let mut values = properties.values();
    let partition = match values.next() {
        Some(CL_DEVICE_PARTITION_EQUALLY) => Partition::Equally(values.next().unwrap_or(0)),
        Some(CL_DEVICE_PARTITION_BY_COUNTS) => {
            let counts =
                values.take_while(|&count| count != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
            Partition::ByCounts(counts.collect())
        }
        scheme => return Err(error!(InvalidValue, "unsupported partition {scheme:x?}")),
    };
    let parts = device.partition(&partition)?;
    count.write(parts.len() as u32);
    devices.give_all(capacity, parts)
}

/// The property list that asks for a partition.
pub fn partition_properties(partition: &Partition) -> Vec<cl_device_partition_property> {
    match partition {
        &Partition::Equally(size) => vec![CL_DEVICE_PARTITION_EQUALLY, size, 0],
        Partition::ByCounts(counts) => {
            let end = [CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0];
            [&[CL_DEVICE_PARTITION_BY_COUNTS], &counts[..], &end].concat()
        }
    }
}

// Only sub-devices are counted.

#[entry(clRetainDevice)]
fn retain(device: Ref<Device>) -> Result<()> {
    match device.origin() {
        Some(_) => boundary::retain(device),
        None => Ok(()),
    }
}

#[entry(clReleaseDevice)]
fn release(device: Ref<Device>) -> Result<()> {
    match device.origin() {
        Some(_) => boundary::release(device),
        None => Ok(()),
    }
}

// Profiling times are on the host's clock for every device, so the two timers are one.

#[entry(clGetDeviceAndHostTimer)]
fn get_both_timers(_: Ref<Device>, device_time: Out<u64>, host_time: Out<u64>) -> Result<()> {
    ensure!(
        !device_time.is_null() && !host_time.is_null(),
        InvalidValue,
        "there is no place for a timestamp"
    );
    let now = os::now();
    device_time.write(now);
    host_time.write(now);
    Ok(())
}

#[entry(clGetHostTimer)]
fn get_host_timer(device: Ref<Device>, host_time: Out<u64>) -> Result<()> {
    get_both_timers(device, host_time, host_time)
}
