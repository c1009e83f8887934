//! Turns a request's input into one SPIR module: the bitcode that an image stores.
//!
//! The module records the options that it was compiled with, so that it alone is enough to rebuild
//! the program or to make a variant.

use crosscl_abi::options::{BuildOptions, Flags};
use crosscl_abi::protocol::{Input, Request};
use crosscl_abi::target::Target;
use inkwell::context::Context;
use inkwell::module::Module;

use crate::Error;
use crate::clang::{self, Includes, ReadFile, arguments};
use crate::llvm::{self, Node};

/// Named metadata with one entry for each source that was linked into the module.
const OPTIONS: &str = "crosscl.options";

pub fn load<'c>(
    context: &'c Context,
    request: &Request,
    read_file: &mut ReadFile,
    log: &mut String,
) -> Result<Module<'c>, Error> {
    let options = BuildOptions::parse(&request.options)?;
    match &request.input {
        Input::Source {
            name,
            text,
            headers,
        } => {
            let includes = Includes::new(name, text, headers);
            let arguments = arguments::for_program(&request.target, &options, &includes)?;
            let mut read_file = |path: &str| includes.read(path, read_file);
            let module =
                clang::compile(context, &arguments, &mut read_file, log).ok_or(Error::Source)?;
            with_options(context, module, &options)
        }
        Input::Il(il) => {
            let bitcode = crate::il::to_bitcode(il, &request.target, &options)?;
            with_options(
                context,
                parse(context, &bitcode, &request.target)?,
                &options,
            )
        }
        Input::Bitcode(parts) => {
            let (first, others) = parts.split_first().ok_or(Error::NoInput)?;
            let module = parse(context, first, &request.target)?;
            for other in others {
                llvm::module::link(&module, parse(context, other, &request.target)?)
                    .map_err(Error::Link)?;
            }
            Ok(module)
        }
    }
}

fn with_options<'c>(
    context: &'c Context,
    module: Module<'c>,
    options: &BuildOptions,
) -> Result<Module<'c>, Error> {
    let entry = context.metadata_node(&[context.metadata_string(&options.key()).into()]);
    let recorded = module.add_global_metadata(OPTIONS, &entry);
    recorded.map_err(|error| Error::Internal(error.to_string()))?;
    Ok(module)
}

fn parse<'c>(context: &'c Context, bitcode: &[u8], target: &Target) -> Result<Module<'c>, Error> {
    let module = llvm::module::parse(context, bitcode).map_err(Error::Bitcode)?;
    let found = module.get_triple().as_str().to_string_lossy().into_owned();
    let wanted = arguments::spir_triple(target);
    if found != wanted {
        let target = target.name.clone();
        return Err(Error::Triple {
            found,
            wanted,
            target,
        });
    }
    Ok(module)
}

/// The options that a module's sources were compiled with.
pub struct CompiledWith {
    /// The distinct option strings, joined.
    pub text: String,
    /// The flags of at least one source.
    pub any: Flags,
    /// The flags of every source.
    pub all: Flags,
}

pub fn compiled_with(module: &Module) -> CompiledWith {
    let entries = module.get_global_metadata(OPTIONS).into_iter();
    let mut keys: Vec<String> = entries
        .flat_map(|entry| Node::of(entry).operands())
        .map(Node::as_text)
        .collect();
    keys.sort();
    keys.dedup();
    let flags = keys
        .iter()
        .map(|key| BuildOptions::parse(key).unwrap_or_default().flags);
    CompiledWith {
        any: flags.clone().collect(),
        all: flags.reduce(Flags::intersection).unwrap_or_default(),
        text: keys.join(" ").trim().to_owned(),
    }
}
