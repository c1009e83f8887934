//! Follows the way from an application to crosscl: the ICD loader, an .icd file, the library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crosscl_abi::layout::{LIBRARY, Layout};

use super::Finding;

const LOADER: &str = "libOpenCL.so.1";
const VENDORS: &str = "/etc/OpenCL/vendors";

pub(super) fn check(layout: &Layout) -> Vec<Finding> {
    let mut findings = vec![match find_library(LOADER) {
        Some(path) => Finding::Fine(path.display().to_string()),
        None => Finding::Problem(
            format!("there is no {LOADER}, through which applications reach a driver"),
            "install ocl-icd-libopencl1 on Debian, or ocl-icd on Fedora".to_owned(),
        ),
    }];
    let own = own_library(layout);
    let own_name = own.as_deref().unwrap_or(Path::new(LIBRARY)).display();
    let (place, mut drivers) = registered_drivers();
    drivers.retain(|(_, library)| library.contains("crosscl"));
    if drivers.is_empty() {
        findings.push(Finding::Problem(
            format!("{place} does not name crosscl, so applications will not see its devices"),
            format!("write {own_name} into {VENDORS}/crosscl.icd, or set OCL_ICD_VENDORS to it"),
        ));
    }
    let real = |path: &Path| path.canonicalize().ok();
    for (origin, library) in drivers {
        findings.push(match find_library(&library) {
            Some(path) if own.is_none() || real(&path) == own.as_deref().and_then(real) => {
                Finding::Fine(format!("{origin} leads to {}", path.display()))
            }
            Some(path) => Finding::Absent(
                format!(
                    "{origin} leads to {}, another copy of crosscl",
                    path.display()
                ),
                format!("to use this one, name {own_name} there"),
            ),
            None => Finding::Problem(
                format!("{origin} names {library:?}, which the dynamic linker does not find"),
                format!("name {own_name} there, by its whole path"),
            ),
        });
    }
    findings
}

pub(super) fn why_no_gpu() -> &'static str {
    match find_library("libcuda.so.1") {
        Some(_) => "NVIDIA's driver reports no usable GPU; CROSSCL_LOG=1 says more",
        None => "there is no libcuda.so.1",
    }
}

/// The library that was built or installed with this command.
fn own_library(layout: &Layout) -> Option<PathBuf> {
    let built = env::current_exe().ok()?.with_file_name("libcrosscl.so");
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let installed = ["lib", "lib64", &multiarch].map(|name| layout.prefix.join(name).join(LIBRARY));
    installed
        .into_iter()
        .chain([built])
        .find(|path| path.is_file())
}

/// Where the loader looks, and each driver that it finds there: what names it, and its library.
/// The rules are those of ocl-icd, which distributions use.
fn registered_drivers() -> (String, Vec<(String, String)>) {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let folder = PathBuf::from(variable("OPENCL_VENDOR_PATH").unwrap_or(VENDORS.into()));
    let Some(chosen) = variable("OCL_ICD_VENDORS").map(PathBuf::from) else {
        return (folder.display().to_string(), drivers_in(&folder));
    };
    let place = format!("OCL_ICD_VENDORS={}", chosen.display());
    let drivers = if chosen.is_dir() {
        drivers_in(&chosen)
    } else if is_icd(&chosen) {
        let found = driver_of(&folder.join(&chosen)).or_else(|| driver_of(&chosen));
        found.into_iter().collect()
    } else {
        vec![("OCL_ICD_VENDORS".to_owned(), chosen.display().to_string())]
    };
    (place, drivers)
}

fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "icd")
}

fn drivers_in(folder: &Path) -> Vec<(String, String)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries
        .map(|entry| entry.path())
        .filter(|path| is_icd(path));
    files.filter_map(|path| driver_of(&path)).collect()
}

/// The loader drops one line feed, and takes any other blank for a part of the name.
fn driver_of(icd_file: &Path) -> Option<(String, String)> {
    let text = fs::read_to_string(icd_file).ok()?;
    let library = text.strip_suffix('\n').unwrap_or(&text);
    Some((icd_file.display().to_string(), library.to_owned()))
}

/// Where the dynamic linker would find a library.
fn find_library(name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(|path| path.is_file());
    }
    let search_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let listing = Command::new("/sbin/ldconfig").arg("-p").output();
    let listing = listing.map(|output| output.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let cached =
        (listing.lines()).filter_map(|line| Some(PathBuf::from(line.split_once(" => ")?.1)));
    (env::split_paths(&search_path).map(|folder| folder.join(name)))
        .chain(cached.filter(|path| path.ends_with(name)))
        .find(|path| path.is_file())
}
