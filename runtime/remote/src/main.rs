//! `crosscl-agent`: this machine's CPU, on standard input and output.

#![forbid(unsafe_code)]

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::process::ExitCode;

const USAGE: &str = "\
Serves this machine's CPU as an OpenCL device, on standard input and output.

Do not run it by hand. Name it on the machine that runs the application:

    CROSSCL_DEVICES='remote:ssh board crosscl-agent' ./application

Options:
  -h, --help     Print help
  -V, --version  Print version";

fn main() -> ExitCode {
    let argument = std::env::args_os().nth(1);
    match argument
        .as_ref()
        .map(|text| text.to_str().unwrap_or_default())
    {
        Some("-h" | "--help") => println!("{USAGE}"),
        Some("-V" | "--version") => println!("crosscl-agent {}", env!("CARGO_PKG_VERSION")),
        None if !io::stdin().is_terminal() => return serve(),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn serve() -> ExitCode {
    // Rust's standard output would cut the messages at every newline byte.
    let output = io::stdout().as_fd().try_clone_to_owned();
    let outcome = (output.map_err(Into::into))
        .and_then(|output| crosscl_remote::agent::serve(io::stdin(), File::from(output)));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("crosscl-agent: {error}");
            ExitCode::FAILURE
        }
    }
}
