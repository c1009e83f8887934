//! The agent's end of the link.
//!
//! One thread reads requests and keeps the tables of memory and code. A second does the work, so
//! the first notices a lost host even under a kernel that never ends. The calling thread sends
//! heartbeats, so the host can tell a long kernel from a lost link.

mod executor;
mod resources;

use std::io::{BufReader, Read, Write};
use std::sync::{Arc, mpsc};
use std::{io, thread};

use crosscl_abi::protocol::{self, ProtocolError};
use crosscl_core::driver::Session;
use crosscl_cpu::{CpuOptions, CpuSession, Host};
use parking_lot::Mutex;

use self::resources::Resources;
use crate::wire::{self, Answer, Message, Request, Ticket};

/// Serves until the host closes the link. Work that is still running is left to end with the process.
pub fn serve(
    input: impl Read + Send + 'static,
    mut output: impl Write + Send + 'static,
) -> Result<(), ProtocolError> {
    wire::send_greeting(&mut output, &Host::probe())?;
    let output = Arc::new(Mutex::new(output));
    let send = move |message: &Message| protocol::send(&mut *output.lock(), message);

    let (report, ending) = mpsc::channel();
    let reply = send.clone();
    let read = move || report.send(read_requests(BufReader::new(input), reply));
    thread::Builder::new().spawn(read)?;
    let outcome = loop {
        match ending.recv_timeout(wire::HEARTBEAT) {
            Ok(outcome) => break outcome,
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(_) => break Err(io::Error::other("the reading thread panicked").into()),
        }
        if let Err(error) = send(&Message::Heartbeat) {
            break Err(error);
        }
    };
    match outcome {
        Err(ProtocolError::Closed) => Ok(()),
        other => other,
    }
}

fn read_requests(
    mut input: impl Read,
    send: impl Fn(&Message) -> Result<(), ProtocolError> + Clone + Send + 'static,
) -> Result<(), ProtocolError> {
    let mut receive = || protocol::receive::<(Ticket, Request)>(&mut input);
    let (ticket, Request::Start { threads }) = receive()? else {
        return Err(ProtocolError::OutOfTurn);
    };
    let session = CpuSession::new(threads.clamp(1, CpuOptions::MAX_THREADS));
    let mut stream = session.create_stream().map_err(io::Error::other)?;
    let mut resources = Resources::new(session);
    send(&Message::Reply(ticket, Ok(Answer::default())))?;

    let (queue, waiting) = mpsc::sync_channel(wire::WAITING_WORK);
    let reply = send.clone();
    thread::Builder::new().spawn(move || {
        waiting.into_iter().try_for_each(|(ticket, work)| {
            let answer = Result::and_then(work, |work| executor::carry_out(&mut *stream, work));
            reply(&Message::Reply(ticket, answer))
        })
    })?;

    loop {
        let (ticket, request) = receive()?;
        let answer = match request {
            Request::Start { .. } => return Err(ProtocolError::OutOfTurn),
            Request::Allocate { bytes } => resources.allocate(bytes),
            Request::Free { address } => resources.free(address),
            Request::Load(code) => resources.load(ticket, &code),
            Request::Unload { code } => resources.unload(code),
            Request::Work(work) => {
                let queued = queue.send((ticket, resources.check(work)));
                queued.map_err(|_| ProtocolError::Closed)?;
                continue;
            }
        };
        send(&Message::Reply(ticket, answer))?;
    }
}

#[cfg(test)]
mod tests;
