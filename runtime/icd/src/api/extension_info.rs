//! The device queries of `cl_khr_device_uuid` and `cl_khr_integer_dot_product`.

use crosscl_core::driver::{DeviceInfo, uuid_from_name};
use opencl_sys::cl_device_info;

use super::platform::{NAME, RELEASE};
use crate::boundary::Answer;

const DEVICE_UUID: cl_device_info = 0x106a;
const DRIVER_UUID: cl_device_info = 0x106b;
const LUID_VALID: cl_device_info = 0x106c;
const LUID: cl_device_info = 0x106d;
const NODE_MASK: cl_device_info = 0x106e;
const DOT_PRODUCT_CAPABILITIES: cl_device_info = 0x1073;
const DOT_PRODUCT_ACCELERATION: cl_device_info = 0x1074;
const PACKED_DOT_PRODUCT_ACCELERATION: cl_device_info = 0x1075;

/// The inputs may be packed, or vectors.
const BOTH_INPUTS: u64 = 0b11;

pub fn device_query(info: &DeviceInfo, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        DEVICE_UUID => Answer::array(info.uuid),
        DRIVER_UUID => Answer::array(uuid_from_name(&format!("{NAME} {RELEASE}"))),
        // Only Windows has these.
        LUID_VALID => false.into(),
        LUID => 0u64.into(),
        NODE_MASK => 0u32.into(),
        DOT_PRODUCT_CAPABILITIES => BOTH_INPUTS.into(),
        // They are no faster than the same arithmetic written out.
        DOT_PRODUCT_ACCELERATION | PACKED_DOT_PRODUCT_ACCELERATION => Answer::array([false; 6]),
        _ => return None,
    })
}
