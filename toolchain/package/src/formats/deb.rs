//! Debian packages, as deb(5) and the Debian Policy Manual describe them.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use crosscl_abi::layout::{AGENT, LIBRARY};
use flate2::Compression;
use md5::{Digest, Md5};

use super::{ICD_PATH, gzip, rename, system_tree, tar_gz};
use crate::elf::Needs;
use crate::package::{File, Kind, RELEASE, RUNTIME_PACKAGE, Tree, abi_package, folders};
use crate::{Error, Metadata, Package};

/// Two architectures' runtimes install together only if the files that they share are the same, so
/// their changelog has this nominal date, the start of 2000, whenever they are packaged.
const SHARED_CHANGELOG_TIME: u32 = 946_684_800;

pub(super) fn assemble(package: &Package, time: u32) -> Result<(String, Vec<u8>), Error> {
    let architecture = package.platform.deb_architecture()?;
    let data = data(package, architecture, time)?;
    let mut control = Tree::new();
    let mut add = |name: &str, text: String| control.insert(name.to_owned(), File::data(text));
    add("control", control_file(package, architecture, &data)?);
    add("md5sums", md5sums(&data));
    if package.has_runtime() {
        add("conffiles", format!("/{ICD_PATH}\n"));
        add("triggers", "activate-noawait ldconfig\n".to_owned());
        add("shlibs", format!("libcrosscl 1 {RUNTIME_PACKAGE}\n"));
    }

    let members = [
        ("debian-binary", b"2.0\n".to_vec()),
        ("control.tar.gz", tar_gz(&control, time)?),
        ("data.tar.gz", tar_gz(&data, time)?),
    ];
    let mut archive = ar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = ar::Header::new(name.into(), bytes.len() as u64);
        header.set_mode(0o100644);
        header.set_mtime(time.into());
        archive.append(&header, bytes.as_slice())?;
    }
    let Metadata { name, version, .. } = &package.metadata;
    let file_name = format!("{name}_{version}_{architecture}.deb");
    Ok((file_name, archive.into_inner()?))
}

fn data(package: &Package, architecture: &str, time: u32) -> Result<Tree, Error> {
    let name = &package.metadata.name;
    let mut tree = system_tree(package)?;
    let runtime = package.platform.runtime;
    let library = format!("usr/lib/{runtime}/{LIBRARY}");
    rename(&mut tree, &format!("usr/lib/{LIBRARY}"), &library);
    rename(
        &mut tree,
        "usr/share/zsh/site-functions",
        "usr/share/zsh/vendor-completions",
    );
    // Debian has one copyright file in place of these.
    tree.retain(|path, _| !path.starts_with("usr/share/licenses/"));

    let mut changelog_time = time;
    if package.kind == Kind::Runtime {
        // For the same reason, the command in /usr/bin is a script that picks among the agents.
        let command = format!("usr/bin/{AGENT}");
        let agent = format!("usr/libexec/{runtime}/crosscl/{architecture}/{AGENT}");
        rename(&mut tree, &command, &agent);
        let script = File::executable(include_str!("../../data/crosscl-agent"));
        tree.insert(command, script);
        changelog_time = SHARED_CHANGELOG_TIME;
    }

    let changelog = changelog(&package.metadata, changelog_time);
    let changelog = gzip(changelog.as_bytes(), Compression::best())?;
    let mut add = |path: String, bytes: Vec<u8>| tree.insert(path, File::data(bytes));
    add(format!("usr/share/doc/{name}/changelog.gz"), changelog);
    add(
        format!("usr/share/doc/{name}/copyright"),
        copyright(package, time).into(),
    );
    if let Some(overrides) = lintian_overrides(package.kind) {
        let path = format!("usr/share/lintian/overrides/{name}");
        add(path, overrides.into());
    }
    Ok(tree)
}

fn control_file(package: &Package, architecture: &str, data: &Tree) -> Result<String, Error> {
    let metadata = &package.metadata;
    let kibibytes = data.values().map(|file| file.bytes.len().div_ceil(1024));
    let installed_size = kibibytes.sum::<usize>() + folders(data).len();
    let mut fields = vec![
        ("Package", metadata.name.to_string()),
        ("Version", metadata.version.to_string()),
        ("Architecture", architecture.to_owned()),
        ("Maintainer", metadata.maintainer.to_string()),
        ("Installed-Size", installed_size.to_string()),
        ("Priority", "optional".to_owned()),
    ];
    fields.extend(relations(package)?);
    fields.push(("Description", description(metadata)));
    let line = |(name, value): &(&str, String)| format!("{name}: {value}\n");
    Ok(fields.iter().map(line).collect())
}

fn relations(package: &Package) -> Result<Vec<(&'static str, String)>, Error> {
    let abi = abi_package();
    let libraries = library_packages(&package.needs()?).join(", ");
    // An application brings its loader with it, and the agent needs none.
    let loader = "ocl-icd-libopencl1 | libopencl1";
    Ok(match package.kind {
        Kind::Runtime => vec![
            ("Section", "libs".to_owned()),
            ("Multi-Arch", "same".to_owned()),
            ("Depends", libraries),
            ("Recommends", loader.to_owned()),
            ("Provides", format!("{abi}, opencl-icd")),
        ],
        Kind::Kernels => vec![
            ("Section", "misc".to_owned()),
            (
                "Depends",
                format!("{RUNTIME_PACKAGE} (>= {RELEASE}), {abi}"),
            ),
        ],
        Kind::Sdk => vec![
            ("Section", "devel".to_owned()),
            ("Depends", libraries),
            ("Recommends", loader.to_owned()),
            ("Suggests", EMULATION_PACKAGES.to_owned()),
            ("Conflicts", RUNTIME_PACKAGE.to_owned()),
            ("Replaces", RUNTIME_PACKAGE.to_owned()),
            (
                "Provides",
                format!("{abi}, {RUNTIME_PACKAGE} (= {RELEASE}), opencl-icd"),
            ),
        ],
    })
}

const EMULATION_PACKAGES: &str =
    "qemu-user-static, libc6-armhf-cross, libc6-arm64-cross, libc6-riscv64-cross";

/// The packages that hold the needed libraries. Only glibc's symbol versions are package versions.
fn library_packages(needs: &Needs) -> Vec<String> {
    let mut packages: BTreeMap<String, Vec<u32>> = BTreeMap::new();
    for (soname, versions) in needs {
        let name = library_package(soname);
        let glibc_versions = (versions.iter().filter(|_| name == "libc6"))
            .filter_map(|version| version.strip_prefix("GLIBC_"))
            .map(|version| version.split('.').flat_map(str::parse).collect());
        let needed: Vec<u32> = glibc_versions.max().unwrap_or_default();
        let least = packages.entry(name).or_default();
        *least = needed.max(least.clone());
    }
    let relation = |(name, least): (String, Vec<u32>)| {
        let least: Vec<String> = least.iter().map(u32::to_string).collect();
        match least.is_empty() {
            true => name,
            false => format!("{name} (>= {})", least.join(".")),
        }
    };
    packages.into_iter().map(relation).collect()
}

/// Follows the policy's rule for naming a library's package, with Debian's exceptions to it.
fn library_package(soname: &str) -> String {
    let (stem, version) = soname.split_once(".so.").unwrap_or((soname, ""));
    let major = version.split('.').next().unwrap_or_default();
    let stem = stem.to_lowercase().replace('_', "-");
    match stem.as_str() {
        "libc" | "libm" | "libdl" | "libpthread" | "librt" | "libutil" => "libc6".to_owned(),
        _ if stem.starts_with("ld-linux") => "libc6".to_owned(),
        "libz" => "zlib1g".to_owned(),
        _ => format!("{stem}{major}"),
    }
}

/// Every further line starts with a space, so that none can be a field.
fn description(metadata: &Metadata) -> String {
    let mut text = metadata.summary();
    for line in metadata.details() {
        text += match line.as_str() {
            "" => "\n .",
            // A line that starts with a full stop is reserved, and one more space makes it literal.
            _ if line.starts_with('.') => "\n  ",
            _ => "\n ",
        };
        text += &line;
    }
    text
}

fn md5sums(data: &Tree) -> String {
    (data.iter())
        .filter(|(path, _)| *path != ICD_PATH)
        .map(|(path, file)| format!("{}  {path}\n", hex::encode(Md5::digest(&file.bytes))))
        .collect()
}

/// As in `Sat, 01 Jan 2000 00:00:00 +0000`.
fn date(time: u32) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(time.into());
    httpdate::fmt_http_date(time).replace("GMT", "+0000")
}

fn changelog(metadata: &Metadata, time: u32) -> String {
    format!(
        "{} ({}) unstable; urgency=medium\n\n  * Packaged by crosscl {RELEASE}.\n\n -- {}  {}\n",
        metadata.name,
        metadata.version,
        metadata.maintainer,
        date(time),
    )
}

fn copyright(package: &Package, time: u32) -> String {
    if package.has_runtime() {
        let mit = include_str!("../../../../LICENSE-MIT");
        return format!("{}\n{mit}", include_str!("../../data/copyright"));
    }
    let date = date(time);
    let year = date.split(' ').nth(3).unwrap_or_default();
    let Metadata { name, licence, .. } = &package.metadata;
    format!(
        "Copyright {year} the authors of {name}\nLicence: {licence}\n\n{}",
        include_str!("../../data/kernels-copyright")
    )
}

fn lintian_overrides(kind: Kind) -> Option<String> {
    let runtime = include_str!("../../data/runtime.lintian");
    match kind {
        Kind::Runtime => Some(runtime.to_owned()),
        Kind::Sdk => Some(runtime.to_owned() + include_str!("../../data/sdk.lintian")),
        Kind::Kernels => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_become_debian_packages() {
        let needs = [
            ("ld-linux-armhf.so.3", vec!["GLIBC_2.4"]),
            ("libLLVM.so.22.1", vec!["LLVM_22.1"]),
            ("libc.so.6", vec!["GLIBC_2.28", "GLIBC_2.9"]),
            ("libgcc_s.so.1", vec!["GCC_3.5", "GLIBC_2.0"]),
            ("libpthread.so.0", vec!["GLIBC_2.12"]),
            ("libz.so.1", vec![]),
        ];
        let owned = |(soname, versions): (&str, Vec<&str>)| {
            let versions = versions.into_iter().map(str::to_owned);
            (soname.to_owned(), versions.collect())
        };
        assert_eq!(
            library_packages(&needs.into_iter().map(owned).collect()),
            ["libc6 (>= 2.28)", "libgcc-s1", "libllvm22", "zlib1g"]
        );
    }
}
