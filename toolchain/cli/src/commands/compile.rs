//! `crosscl compile`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crosscl_abi::binary::{self, Image, Stage, Variant};
use crosscl_abi::il::{Format, Il};
use crosscl_abi::protocol::{Goal, Input, Request};
use crosscl_abi::target::Target;
use crosscl_compiler::{Compiler, Effort, Emit, Output};
use rayon::prelude::*;

use crate::build_options::BuildArguments;
use crate::environment::Environment;
use crate::{spec_constants, variant};

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C, SPIR-V, LLVM bitcode and program binaries, which are linked into one program
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,

    /// A target's name, or the path of a target file; the binary holds code for each
    #[arg(long = "target", value_name = "TARGET", required = true)]
    targets: Vec<String>,

    /// Where to write the result; text goes to standard output by default
    #[arg(short, long, value_name = "OUT", required_unless_present = "emit")]
    output: Option<PathBuf>,

    /// Write text for reading, in place of a binary
    #[arg(long)]
    emit: Option<Text>,

    /// Also build a kernel for particular launches, as in sgemm,local=16x16,K=1024
    #[arg(long = "variant", value_name = "KERNEL[,FACT]...")]
    variants: Vec<String>,

    /// Give a specialisation constant of a SPIR-V module its value
    #[arg(long = "spec-constant", value_name = "ID=VALUE")]
    spec_constants: Vec<String>,

    /// Write the files that were read as a Makefile rule
    #[arg(long, value_name = "FILE", requires = "output")]
    depfile: Option<PathBuf>,

    #[command(flatten)]
    build: BuildArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Text {
    /// The target's LLVM IR
    Ir,
    /// Assembly, or PTX for a GPU
    Asm,
}

pub fn run(arguments: Arguments, environment: &Environment) -> Result<()> {
    let targets = environment.targets(&arguments.targets)?;
    ensure!(
        arguments.emit.is_none() || targets.len() == 1,
        "--emit takes one target"
    );
    let inputs = arguments
        .inputs
        .iter()
        .map(|path| read_input(path, arguments.output.as_deref()));
    let mut inputs: Vec<File> = inputs.collect::<Result<_>>()?;
    for setting in &arguments.spec_constants {
        let modules = inputs.iter_mut().filter_map(|file| match file {
            File::Il(il) => Some(il),
            _ => None,
        });
        spec_constants::set(setting, modules)
            .with_context(|| format!("--spec-constant {setting}"))?;
    }
    let job = Job {
        compiler: environment.compiler(),
        inputs,
        options: arguments.build.text()?,
        variants: &arguments.variants,
        emit: match arguments.emit {
            None => Emit::Code,
            Some(Text::Ir) => Emit::Ir,
            Some(Text::Asm) => Emit::Assembly,
        },
    };
    let build = |target| {
        let mut build = Build::new(&job, target);
        (build.image(), build)
    };
    let builds: Vec<_> =
        crosscl_compiler::thread_pool()?.install(|| targets.par_iter().map(build).collect());

    let (mut images, mut logs) = (Vec::new(), BTreeSet::new());
    let mut files_read: BTreeSet<PathBuf> = arguments.inputs.iter().cloned().collect();
    for (image, build) in builds {
        if logs.insert(build.log.clone()) {
            eprint!("{}", build.log);
        }
        images.push(image?);
        files_read.extend(build.files_read);
    }

    let bytes = match arguments.emit {
        None => binary::encode(&images),
        Some(_) => text_of(&images[0]),
    };
    let Some(output) = arguments.output.filter(|path| path != Path::new("-")) else {
        return Ok(io::stdout().write_all(&bytes)?);
    };
    if let Some(depfile) = &arguments.depfile {
        write(depfile, make_rule(&output, &files_read).as_bytes())?;
    }
    write(&output, &bytes)
}

enum File {
    Source { name: String, text: Vec<u8> },
    Il(Il),
    Binary { name: String, images: Vec<Image> },
}

fn read_input(path: &Path, output: Option<&Path>) -> Result<File> {
    let name = path.to_string_lossy().into_owned();
    let text = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    if binary::is_binary(&text) {
        let images = binary::decode(&text).with_context(|| name.clone())?;
        return Ok(File::Binary { name, images });
    }
    let real_path = |path: &Path| fs::canonicalize(path).ok();
    let is_output = output
        .and_then(real_path)
        .is_some_and(|output| real_path(path) == Some(output));
    ensure!(!is_output, "the output would overwrite the source {name}");
    if Format::of(&text).is_some() {
        return Ok(File::Il(Il::new(text).context(name)?));
    }
    Ok(File::Source { name, text })
}

/// What every target's build has in common.
struct Job<'a> {
    compiler: Compiler,
    inputs: Vec<File>,
    options: String,
    variants: &'a [String],
    emit: Emit,
}

/// The build for one target.
struct Build<'a> {
    job: &'a Job<'a>,
    target: &'a Target,
    log: String,
    files_read: Vec<PathBuf>,
}

impl<'a> Build<'a> {
    fn new(job: &'a Job, target: &'a Target) -> Build<'a> {
        Build {
            job,
            target,
            log: String::new(),
            files_read: Vec::new(),
        }
    }

    fn image(&mut self) -> Result<Image> {
        let objects = self
            .job
            .inputs
            .iter()
            .map(|file| self.bitcode(file))
            .collect::<Result<_>>()?;
        let mut image = self.request(Input::Bitcode(objects), Goal::Program(Stage::Executable))?;
        for text in self.job.variants {
            let code = image.code.as_ref().context("the program has no code")?;
            let (kernel, assumes) =
                variant::parse(text, code).with_context(|| format!("--variant {text}"))?;
            let goal = Goal::Variant {
                kernel,
                assumes: assumes.clone(),
            };
            let code = self
                .request(Input::Bitcode(vec![image.bitcode.clone()]), goal)?
                .code;
            image
                .variants
                .extend(code.map(|code| Variant { assumes, code }));
        }
        Ok(image)
    }

    fn bitcode(&mut self, file: &File) -> Result<Vec<u8>> {
        match file {
            File::Source { name, text } => {
                let input = Input::Source {
                    name: name.clone(),
                    text: text.clone(),
                    headers: Vec::new(),
                };
                Ok(self.request(input, Goal::Program(Stage::Object))?.bitcode)
            }
            File::Il(il) => {
                let input = Input::Il(il.clone());
                Ok(self.request(input, Goal::Program(Stage::Object))?.bitcode)
            }
            File::Binary { name, images } => {
                let bits = self.target.pointer_bits;
                let fitting = images
                    .iter()
                    .filter(|image| image.header.pointer_bits == bits);
                let image = fitting.max_by_key(|image| image.header.target == self.target.name);
                let image = image.with_context(|| {
                    format!(
                        "{name} has no {bits}-bit image, which {} needs",
                        self.target.name
                    )
                })?;
                Ok(image.bitcode.clone())
            }
        }
    }

    fn request(&mut self, input: Input, goal: Goal) -> Result<Image> {
        let request = Request {
            target: self.target.clone(),
            input,
            options: self.job.options.clone(),
            goal,
        };
        // A board has no compiler to make variants later, so the general code gets every effort.
        let output = Output {
            effort: Effort::Thorough,
            emit: self.job.emit,
        };
        let mut read_file = |path: &str| {
            fs::read(path)
                .inspect(|_| self.files_read.push(path.into()))
                .ok()
        };
        let reply = self.job.compiler.build(&request, output, &mut read_file);
        self.log += &reply.log;
        reply
            .image
            .with_context(|| format!("the build for {} failed", self.target.name))
    }
}

/// The text of the variants if any were asked for, or else of the general code.
fn text_of(image: &Image) -> Vec<u8> {
    let general = image.code.iter().filter(|_| image.variants.is_empty());
    let variants = image.variants.iter().map(|variant| &variant.code);
    general
        .chain(variants)
        .flat_map(|code| code.bytes.iter().copied())
        .collect()
}

fn make_rule(output: &Path, inputs: &BTreeSet<PathBuf>) -> String {
    let escape = |path: &Path| {
        let text = path.to_string_lossy().replace('$', "$$");
        text.replace(' ', "\\ ")
            .replace('#', "\\#")
            .replace(':', "\\:")
    };
    let inputs: Vec<String> = inputs.iter().map(|path| escape(path)).collect();
    format!("{}: {}\n", escape(output), inputs.join(" "))
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}
