//! `crosscl run`: one launch of one kernel, on the runtime that applications use.

mod array;
mod values;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, slice};

use anyhow::{Context as _, Result, bail, ensure};
use crosscl_abi::binary::{self, Stage};
use crosscl_abi::il::{Format, Il};
use crosscl_abi::protocol::Input;
use crosscl_core::queue::{Order, QueueFlags, RequestedRange};
use crosscl_core::settings::start_logging;
use crosscl_core::{Buffer, Context, Device, Event, Kernel, Program, Queue, build};

use self::array::Array;
use self::values::Value;
use crate::build_options::BuildArguments;
use crate::environment::Environment;

/// `--time` goes on for this long, which lets a variant arrive and fill most of it.
const TIMING: Duration = Duration::from_millis(500);
const LEAST_TIMED_LAUNCHES: usize = 3;

const VALUES_HELP: &str = "\
Values:
  3.5  or  1,2,3,4   a scalar, a vector, or the elements of a buffer
  FILE.npy           a buffer, or the bytes of a struct
  zeros:64x64        a buffer with that shape; also range: (0, 1, 2...) and random:
  null               no buffer
  local:256          that many elements of __local memory
  float:zeros:64     any of these after a type, where a typedef hides the argument's own

Example:
  crosscl run scale.cl data=range:8 factor=2.5";

#[derive(clap::Args)]
#[command(after_help = VALUES_HELP)]
pub struct Arguments {
    /// An OpenCL C file or a program binary
    #[arg(value_name = "FILE")]
    program: PathBuf,

    /// The kernel's arguments, by name or in order
    #[arg(value_name = "[NAME=]VALUE", allow_negative_numbers = true)]
    values: Vec<String>,

    /// The kernel, if the program has several
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,

    /// Run this target's code: on the host if it can, or else on a GPU or under the target's emulator
    #[arg(long, value_name = "TARGET")]
    target: Option<String>,

    /// Run on a device as CROSSCL_DEVICES names it [default: the first device]
    #[arg(long, value_name = "DEVICE", conflicts_with = "target")]
    device: Option<String>,

    /// The global size, such as 640x480 [default: the elements of the first buffer]
    #[arg(long, value_name = "XxYxZ")]
    global: Option<String>,

    /// The local size [default: the device's choice]
    #[arg(long, value_name = "XxYxZ")]
    local: Option<String>,

    /// The global offset
    #[arg(long, value_name = "XxYxZ")]
    offset: Option<String>,

    /// Print all of a buffer [default: a summary of each that the kernel may write]
    #[arg(long, value_name = "NAME")]
    show: Vec<String>,

    /// Write a buffer to a .npy file
    #[arg(long, value_name = "NAME=FILE")]
    save: Vec<String>,

    /// Afterwards, launch the kernel again for half a second and print its time
    #[arg(long)]
    time: bool,

    #[command(flatten)]
    build: BuildArguments,
}

/// A buffer argument, and what it held when it was last looked at.
struct Bound {
    name: String,
    is_output: bool,
    elements: u64,
    buffer: Arc<Buffer>,
    array: Array,
}

pub fn run(arguments: Arguments, environment: &Environment) -> Result<()> {
    start_logging();
    let device = open_device(&arguments, environment)?;
    let context = Context::new(slice::from_ref(&device), Vec::new(), None)?;
    let queue = Queue::new(&context, &device, QueueFlags::PROFILING, Vec::new())?;
    let program = load_program(&context, &arguments.program, &arguments.build.text()?)?;
    let kernel = choose_kernel(&program, arguments.kernel.as_deref())?;
    let mut buffers = bind(&kernel, &arguments.values, &device)?;
    let range = index_space(&arguments, &kernel, &buffers)?;

    // Mistakes in names are found before a launch that may be long.
    let shown = (arguments.show.iter()).map(|name| position(&buffers, name));
    let shown: Vec<usize> = shown.collect::<Result<_>>()?;
    let saved = arguments.save.iter().map(|text| {
        let (name, path) = text.split_once('=').context("--save takes NAME=FILE")?;
        Ok((position(&buffers, name)?, Path::new(path)))
    });
    let saved: Vec<_> = saved.collect::<Result<_>>()?;

    launch(&queue, &kernel, &range)?;
    for bound in buffers.iter_mut().filter(|bound| bound.is_output) {
        queue.read_into(&bound.buffer, &mut bound.array.bytes)?;
    }
    for &(index, path) in &saved {
        buffers[index].array.save(path)?;
    }
    let mut output = io::stdout();
    for row in shown.iter().flat_map(|&index| buffers[index].array.rows()) {
        writeln!(output, "{row}")?;
    }
    if shown.is_empty() && saved.is_empty() {
        for bound in buffers.iter().filter(|bound| bound.is_output) {
            writeln!(output, "{}: {}", bound.name, bound.array.summary())?;
        }
    }
    if arguments.time {
        writeln!(output, "{}", time(&queue, &kernel, &range)?)?;
    }
    Ok(())
}

fn open_device(arguments: &Arguments, environment: &Environment) -> Result<Arc<Device>> {
    let devices = match (&arguments.target, &arguments.device) {
        (Some(name), _) => crosscl_drivers::open_for(name, &environment.target(name)?)?,
        (_, Some(entry)) => crosscl_drivers::open(entry)?,
        _ => crosscl_drivers::discover(),
    };
    let first = devices.into_iter().next();
    Ok(Device::new(first.context(
        "there is no such device; see `crosscl doctor`",
    )?))
}

fn load_program(context: &Arc<Context>, path: &Path, options: &str) -> Result<Arc<Program>> {
    let devices = context.devices();
    let name = path.to_string_lossy().into_owned();
    let text = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let image = if binary::is_binary(&text) {
        ensure!(
            options.is_empty(),
            "a program binary takes no build options"
        );
        Program::read_binary(&devices[0], &text)?
    } else {
        // Unlike an application, we can name the file for diagnostics and for its includes.
        let headers = Vec::new();
        let input = match Format::of(&text) {
            Some(_) => Input::Il(Il::new(text).context(name)?),
            None => Input::Source {
                name,
                text,
                headers,
            },
        };
        let built = build::build(devices[0].info(), input, options, Stage::Executable);
        let built = built.context("the build failed")?;
        eprint!("{}", built.log);
        built.image
    };
    let program = Program::with_images(context, devices, vec![image])?;
    if program.build(devices, "")?.is_err() {
        bail!("{}", program.last_build(&devices[0])?.log);
    }
    Ok(program)
}

fn choose_kernel(program: &Arc<Program>, wanted: Option<&str>) -> Result<Arc<Kernel>> {
    let names = program.kernel_names()?;
    let name = match (wanted, &names[..]) {
        (_, []) => bail!("the program has no kernel"),
        (None, [only]) => only,
        (Some(name), _) if names.iter().any(|known| known == name) => name,
        _ => bail!("choose with --kernel among {}", names.join(", ")),
    };
    Ok(Kernel::new(program, name)?)
}

fn bind(kernel: &Kernel, words: &[String], device: &Device) -> Result<Vec<Bound>> {
    let signature = kernel.signature();
    let values = values::read(signature, words, device.info().max_allocation_bytes)?;
    let mut buffers = Vec::new();
    for ((index, argument), value) in (0..).zip(&signature.arguments).zip(values) {
        match value {
            Value::Bytes(bytes) => kernel.set_value(index, &bytes)?,
            Value::LocalBytes(bytes) => kernel.set_local(index, bytes)?,
            Value::Null => kernel.set_buffer(index, None)?,
            Value::Buffer(array, elements) => {
                let buffer = Buffer::with_contents(kernel.program().context(), &array.bytes)?;
                kernel.set_buffer(index, Some(&buffer))?;
                buffers.push(Bound {
                    name: argument.name.clone(),
                    is_output: !argument.is_const,
                    elements,
                    buffer,
                    array,
                });
            }
        }
    }
    Ok(buffers)
}

fn position(buffers: &[Bound], name: &str) -> Result<usize> {
    let index = buffers.iter().position(|bound| bound.name == name);
    index.with_context(|| format!("the kernel has no buffer `{name}`"))
}

fn index_space(
    arguments: &Arguments,
    kernel: &Kernel,
    buffers: &[Bound],
) -> Result<RequestedRange> {
    let global = match &arguments.global {
        Some(text) => parse_sizes(text)?,
        None => vec![buffers.first().map_or(1, |first| first.elements)],
    };
    ensure!(global.len() <= 3, "--global has more than 3 dimensions");
    let padded =
        |sizes: &[u64], rest| std::array::from_fn(|axis| *sizes.get(axis).unwrap_or(&rest));
    let like_global = |option: &str, text: &Option<String>, rest| {
        let sizes = text.as_deref().map(parse_sizes).transpose()?;
        ensure!(
            sizes
                .as_ref()
                .is_none_or(|sizes| sizes.len() == global.len()),
            "{option} and --global have different dimensions"
        );
        Ok(sizes.map(|sizes| padded(&sizes, rest)))
    };
    let required = kernel.signature().required_group_size;
    let local_size = like_global("--local", &arguments.local, 1)?;
    Ok(RequestedRange {
        work_dim: global.len() as u32,
        global_offset: like_global("--offset", &arguments.offset, 0)?.unwrap_or_default(),
        global_size: padded(&global, 1),
        local_size: local_size.or(required.map(|size| size.map(u64::from))),
    })
}

fn parse_sizes(text: &str) -> Result<Vec<u64>> {
    let sizes: Result<_, _> = text.split(['x', ',']).map(str::parse).collect();
    (sizes.ok()).with_context(|| format!("`{text}` is not a size such as 1024 or 640x480"))
}

/// Runs the kernel to its end, and gives its time on the device.
fn launch(queue: &Arc<Queue>, kernel: &Kernel, range: &RequestedRange) -> Result<Duration> {
    let order = Order {
        wants_event: true,
        ..Order::default()
    };
    let event = queue.enqueue_kernel(kernel, range, order)?;
    let event = event.expect("an event was asked for");
    let outcome = Event::wait_for_all(slice::from_ref(&event));
    if let crosscl_core::event::Status::Failed(cause) = event.poll() {
        return Err(cause.into());
    }
    let times = outcome.and_then(|()| event.times())?;
    Ok(Duration::from_nanos(times.ended - times.started))
}

fn time(queue: &Arc<Queue>, kernel: &Kernel, range: &RequestedRange) -> Result<String> {
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < LEAST_TIMED_LAUNCHES || start.elapsed() < TIMING {
        times.push(launch(queue, kernel, range)?);
    }
    times.sort();
    Ok(format!(
        "median {:.2?}, fastest {:.2?} of {} launches on {}",
        times[times.len() / 2],
        times[0],
        times.len(),
        queue.device().info().name
    ))
}
