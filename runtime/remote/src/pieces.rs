//! A transfer's bytes, row after row, between their box in this process and a message.

use std::ops::Range;
use std::{ptr, slice};

use crosscl_core::driver::Transfer;

/// # Safety
///
/// The source must be readable in this process, and `bytes` within the transfer.
pub unsafe fn gather(transfer: &Transfer, bytes: Range<u64>) -> Vec<u8> {
    let mut data = Vec::with_capacity((bytes.end - bytes.start) as usize);
    for (from, length) in transfer.from.runs(transfer.extent, bytes) {
        let from = ptr::with_exposed_provenance(from as usize);
        // SAFETY: The run is within the source.
        data.extend_from_slice(unsafe { slice::from_raw_parts(from, length as usize) });
    }
    data
}

/// # Safety
///
/// The destination must be writable in this process, and `data` from `start` on within the transfer.
pub unsafe fn scatter(transfer: &Transfer, start: u64, mut data: &[u8]) {
    let bytes = start..start + data.len() as u64;
    for (to, length) in transfer.to.runs(transfer.extent, bytes) {
        let run;
        (run, data) = data.split_at(length as usize);
        let to = ptr::with_exposed_provenance_mut(to as usize);
        // SAFETY: The run is within the destination.
        unsafe { ptr::copy_nonoverlapping(run.as_ptr(), to, run.len()) };
    }
}
