//! `crosscl serve`: the compiler, on standard input and output.

use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crosscl_abi::binary::Stage;
use crosscl_abi::protocol::{
    self, ClientMessage, Goal, Hello, Input, ProtocolError, Request, ServerMessage,
};
use crosscl_abi::target::Target;
use object::{Object, ReadCache};
use sha2::{Digest, Sha256};

use crate::{Compiler, Output, STACK_BYTES, llvm};

/// A client that was waiting for the greeting sends its request within this time.
const GRACE: Duration = Duration::from_millis(2);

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
    let mut expected = None;
    loop {
        let message = match expected.take() {
            // A request that is on its way must not wait behind the warm-up.
            Some(target) => messages.recv_timeout(GRACE).or_else(|_| {
                warm_up(compiler, target);
                messages.recv()
            }),
            None => messages.recv(),
        };
        let request = match message.map_err(|_| ProtocolError::Closed)? {
            ClientMessage::Request(request) => request,
            ClientMessage::File(_) => return Err(ProtocolError::OutOfTurn),
            ClientMessage::Expect(target) => {
                expected = Some(*target);
                continue;
            }
        };
        let mut read_file =
            |path: &str| ask(&mut output, messages, path).unwrap_or_else(|error| exit(Err(error)));
        let reply = compiler.build(&request, Output::QUICK, &mut read_file);
        protocol::send(&mut output, &ServerMessage::Reply(Box::new(reply)))?;
    }
}

/// A process's first build also reads the builtin library and pages LLVM in, so this makes one.
fn warm_up(compiler: &Compiler, target: Target) {
    let source = "kernel void k(global float *x, int n) {
        for (int i = 0; i < n; i++) x[get_global_id(0)] += sqrt(x[i]);
    }";
    let request = Request {
        target,
        input: Input::Source {
            name: "warm-up.cl".to_owned(),
            text: source.into(),
            headers: Vec::new(),
        },
        options: String::new(),
        goal: Goal::Program(Stage::Executable),
    };
    compiler.build(&request, Output::QUICK, &mut |_| None);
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
