//! Carries out checked work on the CPU driver.

use std::sync::Arc;
use std::time::Instant;

use crosscl_core::driver::{Launch, Operation, PrintfSink, Stream, Tracking};
use parking_lot::Mutex;

use super::resources::Checked;
use crate::pieces;
use crate::wire::{Answer, Failure, Work};

pub fn carry_out(stream: &mut dyn Stream, checked: Checked) -> Result<Answer, Failure> {
    let began = Instant::now();
    // SAFETY: The work has been checked and holds its memory. What a kernel may touch is the host's
    // to answer for, as its code is. A CPU stream has finished when this returns.
    let mut submit = |operation| unsafe { stream.submit(&operation, Tracking::None) }.map(drop);
    let data = Arc::new(Mutex::new(Vec::new()));
    let printed = data.clone();
    let sink: PrintfSink = Arc::new(move |bytes| *printed.lock() = bytes.to_vec());
    match *checked.work() {
        Work::Mark => {}
        Work::Write {
            ref transfer,
            start,
            ref data,
        } => {
            // SAFETY: The destination has been checked.
            unsafe { pieces::scatter(transfer, start, data) };
        }
        Work::Read {
            ref transfer,
            ref bytes,
        } => {
            // SAFETY: The source has been checked.
            *data.lock() = unsafe { pieces::gather(transfer, bytes.clone()) };
        }
        Work::Copy(transfer) => submit(Operation::Transfer(transfer))?,
        Work::Fill {
            address,
            bytes,
            ref pattern,
        } => submit(Operation::Fill {
            address,
            bytes,
            pattern,
        })?,
        Work::Launch {
            range,
            ref arguments,
            local_bytes,
            ..
        } => {
            let loaded = checked.kernel().expect("a checked launch has a kernel");
            submit(Operation::Launch(Launch {
                function: &*loaded.function,
                // The host chooses between variants, and loads them as code like any other.
                variants: None,
                buffers: &[],
                range,
                arguments,
                local_bytes,
                printf: loaded.kernel.uses_printf.then_some(&sink),
            }))?;
        }
    }
    let data = std::mem::take(&mut *data.lock());
    Ok(Answer {
        data,
        time: began.elapsed(),
        ..Answer::default()
    })
}
