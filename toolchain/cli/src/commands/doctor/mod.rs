//! `crosscl doctor`: tries each thing that an application or a packager needs, and says what to do
//! about those that fail.

mod loader;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use crosscl_abi::binary::Stage;
use crosscl_abi::layout;
use crosscl_abi::protocol::Input;
use crosscl_abi::target::Target;
use crosscl_core::build;
use crosscl_core::driver::DeviceInfo;
use crosscl_core::settings::{CompilerSetting, settings};

use crate::environment::Environment;

#[derive(clap::Args)]
pub struct Arguments {}

/// The outcome of one check.
enum Finding {
    Fine(String),
    /// Something that not everyone needs is missing. The second text says how to get it.
    Absent(String, String),
    /// Applications will fail. The second text is the fix.
    Problem(String, String),
}

pub fn run(_: Arguments, environment: &Environment) -> Result<()> {
    let mut problems = 0;
    let mut report = |title: &str, findings: Vec<Finding>| -> io::Result<()> {
        let mut out = io::stdout().lock();
        writeln!(out, "{title}")?;
        for finding in findings {
            problems += usize::from(matches!(finding, Finding::Problem(..)));
            let (label, text) = match finding {
                Finding::Fine(text) => ("ok", text),
                Finding::Absent(text, fix) => ("absent", format!("{text}\nto get it: {fix}")),
                Finding::Problem(text, fix) => ("PROBLEM", format!("{text}\nfix: {fix}")),
            };
            writeln!(out, "  {label:8} {}", text.replace('\n', "\n           "))?;
        }
        Ok(())
    };
    report("OpenCL loader", loader::check(&environment.layout))?;
    let (findings, devices) = devices();
    report("Devices", findings)?;
    report("Compiler", compiler(&devices))?;
    report("Folders and settings", folders())?;
    let (findings, targets) = targets(environment);
    report("Targets", findings)?;
    report("Boards", boards(&targets, environment))?;
    ensure!(problems == 0, "problems found: {problems}");
    Ok(())
}

fn devices() -> (Vec<Finding>, Vec<DeviceInfo>) {
    let (mut findings, mut infos) = (Vec::new(), Vec::new());
    for crosscl_drivers::Finding { entry, devices } in crosscl_drivers::survey() {
        match devices {
            Ok(devices) if devices.is_empty() => findings.push(Finding::Absent(
                format!("{entry}: {}", loader::why_no_gpu()),
                "install NVIDIA's driver, and check that nvidia-smi lists the GPU".to_owned(),
            )),
            Ok(devices) => {
                for info in devices.iter().map(|device| device.info()) {
                    let text = format!("{entry}: {}, target {}", info.name, info.target.name);
                    findings.push(Finding::Fine(text));
                    infos.push(info.clone());
                }
            }
            Err(error) => findings.push(Finding::Problem(
                format!("{entry}: {error}"),
                "correct this, or leave the entry out of CROSSCL_DEVICES".to_owned(),
            )),
        }
    }
    (findings, infos)
}

/// Builds a kernel for each device, in the way that an application would.
fn compiler(devices: &[DeviceInfo]) -> Vec<Finding> {
    let packages = build::kernel_packages().iter();
    let shipped = |folder: &Path| Finding::Fine(format!("shipped kernels: {}", folder.display()));
    let mut findings: Vec<Finding> = packages.map(|folder| shipped(folder)).collect();
    let (name, fix) = match &settings().compiler {
        CompilerSetting::Installed(path) => (
            path.display().to_string(),
            "run `crosscl build`, and reinstall crosscl and LLVM if that fails too",
        ),
        CompilerSetting::Command(command) => (
            format!("CROSSCL_COMPILER={command}"),
            "make that command run `crosscl serve` without a prompt, or unset the variable",
        ),
        CompilerSetting::None => {
            findings.push(Finding::Absent(
                "no compiler, so only shipped kernels and program binaries run".to_owned(),
                "unset CROSSCL_COMPILER, or set it to 'ssh HOST crosscl serve'".to_owned(),
            ));
            return findings;
        }
    };
    for device in devices {
        let input = Input::Source {
            name: "doctor.cl".to_owned(),
            text: b"kernel void doctor(global int *out) { out[get_global_id(0)] = 1; }".to_vec(),
            headers: Vec::new(),
        };
        let target = &device.target.name;
        let built = build::compile(&device.target, input, "", Stage::Executable);
        findings.push(match built {
            Ok(_) => Finding::Fine(format!("{name} builds for {target}")),
            Err(error) => Finding::Problem(
                format!("{name} does not build for {target}: {error}"),
                fix.to_owned(),
            ),
        });
    }
    findings
}

fn folders() -> Vec<Finding> {
    let settings = settings();
    let complaint = |text: &String| Finding::Problem(text.clone(), "correct or unset it".into());
    let mut findings: Vec<Finding> = settings.complaints.iter().map(complaint).collect();
    let folders = [
        ("CROSSCL_CACHE_DIR", "the cache", &settings.cache_dir),
        ("CROSSCL_RECORD", "the recording", &settings.record_dir),
    ];
    for (variable, purpose, folder) in folders {
        let Some(folder) = folder else { continue };
        // The runtime makes the folder when it is needed, so the nearest that exists is tried.
        let nearest = folder.ancestors().find(|path| path.exists());
        let place = format!("{purpose} in {}", folder.display());
        findings.push(match tempfile::tempfile_in(nearest.unwrap_or(folder)) {
            Ok(_) => Finding::Fine(place),
            Err(error) => Finding::Problem(
                format!("{place} cannot be written: {}", error.kind()),
                format!("set {variable} to a folder that you can write"),
            ),
        });
    }
    for folder in settings.target_path.iter().filter(|path| !path.is_dir()) {
        findings.push(Finding::Problem(
            format!("CROSSCL_TARGET_PATH names {folder:?}, which is not a folder"),
            "list folders of target files, separated by colons".to_owned(),
        ));
    }
    findings
}

fn targets(environment: &Environment) -> (Vec<Finding>, Vec<Target>) {
    let (mut findings, mut targets) = (Vec::new(), Vec::new());
    for name in environment.catalogue.names() {
        match environment.target(&name) {
            Ok(target) => targets.push(target),
            Err(error) => {
                let text = error.to_string();
                let (problem, fix) =
                    (text.split_once("\n  fix: ")).unwrap_or((&text, "correct or remove the file"));
                findings.push(Finding::Problem(problem.to_owned(), fix.to_owned()));
            }
        }
    }
    findings.push(Finding::Fine(format!("{} targets load", targets.len())));
    (findings, targets)
}

/// Whether each target can be packaged and emulated. Targets with the same outcome share a line.
fn boards(targets: &[Target], environment: &Environment) -> Vec<Finding> {
    let mut outcomes: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for target in targets {
        if let Some(runtime) = target.runtime_name() {
            let outcome = board_outcome(target, runtime, environment);
            outcomes.entry(outcome).or_default().push(&target.name);
        }
    }
    let finding = |(outcome, names): (Result<&str, (String, String)>, Vec<&str>)| {
        let names = names.join(", ");
        match outcome {
            Ok(text) => Finding::Fine(format!("{names}: {text}")),
            Err((text, fix)) => Finding::Absent(format!("{names}: {text}"), fix),
        }
    };
    outcomes.into_iter().map(finding).collect()
}

/// Fails with what is missing and how to get it.
fn board_outcome(
    target: &Target,
    runtime: &str,
    environment: &Environment,
) -> Result<&'static str, (String, String)> {
    let folder = environment
        .layout
        .runtime_folder(target)
        .unwrap_or_default();
    let files = [layout::LIBRARY, layout::AGENT];
    if !files.iter().all(|file| folder.join(file).is_file()) {
        return Err((
            format!("no runtime to package or emulate in {}", folder.display()),
            format!(
                "run `make runtime-{runtime}` in the source tree, and install it with RUNTIMES"
            ),
        ));
    }
    let Some(program) = target.emulator.first() else {
        return Ok("can be packaged, and names no emulator");
    };
    if which::which(program).is_err() {
        return Err((
            format!("can be packaged, but the emulator {program} is not on the PATH"),
            "install it; Debian and Fedora have qemu in qemu-user-static".to_owned(),
        ));
    }
    let mut after_root_option = target.emulator.iter().skip_while(|word| *word != "-L");
    if let Some(root) = after_root_option.nth(1)
        && !Path::new(root).join("lib").is_dir()
    {
        let architecture = target.package.deb.as_deref().unwrap_or("ARCHITECTURE");
        return Err((
            format!("can be packaged, but the emulator finds no C library in {root}"),
            format!(
                "install Debian's libc6-{architecture}-cross, or change the target's `emulator`"
            ),
        ));
    }
    Ok("can be packaged and emulated")
}
