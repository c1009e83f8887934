//! `crosscl serve`: the compiler, on standard input and output.

use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crosscl_abi::protocol::{self, ClientMessage, Hello, ProtocolError, ServerMessage};
use object::{Object, ReadCache};
use sha2::{Digest, Sha256};

use crate::{Compiler, Output, STACK_BYTES, llvm};

/// Answers requests until the client goes, and then ends the process, even in the middle of a build.
pub fn serve(compiler: &Compiler) -> ! {
    let (sender, messages) = mpsc::channel();
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES);
        let answering = worker.spawn_scoped(scope, move || exit(answer(compiler, &messages)));
        if let Err(error) = answering {
            exit(Err(error.into()));
        }
        let mut input = io::stdin().lock();
        loop {
            match protocol::receive(&mut input) {
                Ok(message) => drop(sender.send(message)),
                Err(error) => exit(Err(error)),
            }
        }
    })
}

fn answer(compiler: &Compiler, messages: &Receiver<ClientMessage>) -> Result<(), ProtocolError> {
    // `Stdout` would split each message at its newlines.
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let hello = hello()
        .map_err(|error| io::Error::other(format!("cannot read its own executable: {error}")))?;
    protocol::send_hello(&mut output, &hello)?;
    for message in messages {
        let ClientMessage::Request(request) = message else {
            return Err(ProtocolError::OutOfTurn);
        };
        let mut read_file =
            |path: &str| ask(&mut output, messages, path).unwrap_or_else(|error| exit(Err(error)));
        let reply = compiler.build(&request, Output::QUICK, &mut read_file);
        protocol::send(&mut output, &ServerMessage::Reply(Box::new(reply)))?;
    }
    Ok(())
}

fn ask(
    output: &mut impl Write,
    messages: &Receiver<ClientMessage>,
    path: &str,
) -> Result<Option<Vec<u8>>, ProtocolError> {
    protocol::send(output, &ServerMessage::ReadFile(path.into()))?;
    match messages.recv() {
        Ok(ClientMessage::File(contents)) => Ok(contents),
        _ => Err(ProtocolError::OutOfTurn),
    }
}

/// The executable holds the compiler and the library's sources, and its build ID is their hash.
fn hello() -> Result<Hello, Box<dyn Error>> {
    let release = format!(
        "crosscl {} with LLVM {}",
        env!("CARGO_PKG_VERSION"),
        llvm::version()
    );
    let executable = ReadCache::new(File::open("/proc/self/exe")?);
    let elf = object::read::elf::NativeElfFile::parse(&executable)?;
    let build_id = elf.build_id()?.ok_or("it was linked without a build ID")?;
    let identity = Sha256::new()
        .chain_update(&release)
        .chain_update(build_id)
        .finalize()
        .into();
    Ok(Hello { release, identity })
}

fn exit(result: Result<(), ProtocolError>) -> ! {
    let status = match result {
        Ok(()) | Err(ProtocolError::Closed) => 0,
        Err(error) => {
            eprintln!("crosscl serve: {error}");
            1
        }
    };
    // SAFETY: `_exit` may be called at any time. Unlike `exit`, it does not destroy LLVM's globals
    // under a thread that is still building.
    unsafe { libc::_exit(status) }
}
