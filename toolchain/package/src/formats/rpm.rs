//! RPM packages, laid out as Fedora's guidelines ask.

use crosscl_abi::layout::LIBRARY;
use rpm::{BuildConfig, CompressionWithLevel, Dependency, FileOptions, PackageBuilder};

use super::{ICD_PATH, rename, system_tree};
use crate::elf::Needs;
use crate::package::{Kind, RELEASE, RUNTIME_PACKAGE, Tree, abi_package, folders};
use crate::{Error, Package};

/// A board without ldconfig finds the library all the same, in a default folder.
const LDCONFIG: &str = "if [ -x /sbin/ldconfig ]; then /sbin/ldconfig; fi";

pub(super) fn assemble(package: &Package, time: u32) -> Result<(String, Vec<u8>), Error> {
    let metadata = &package.metadata;
    let (name, version) = (&metadata.name, &metadata.version);
    let architecture = package.platform.rpm_architecture()?;
    let config = BuildConfig::v4()
        .source_date(time)
        .compression(CompressionWithLevel::Gzip(6));
    let summary = metadata.summary();
    let mut builder = PackageBuilder::new(name, version, &metadata.licence, architecture, &summary);
    builder
        .using_config(config)
        .release("1")
        .description(metadata.details().join("\n"))
        .packager(&*metadata.maintainer)
        .build_host("reproducible")
        .add_changelog_entry(
            format!("{} - {version}-1", metadata.maintainer),
            format!("- Packaged by crosscl {RELEASE}"),
            time,
        );
    add_relations(&mut builder, package, &package.needs()?);
    add_files(&mut builder, &tree(package)?).map_err(Box::new)?;

    let mut bytes = Vec::new();
    let built = builder.build().and_then(|rpm| rpm.write(&mut bytes));
    built.map_err(Box::new)?;
    Ok((format!("{name}-{version}-1.{architecture}.rpm"), bytes))
}

fn is_64_bit(package: &Package) -> bool {
    package.platform.baseline.pointer_bits == 64
}

fn tree(package: &Package) -> Result<Tree, Error> {
    let mut tree = system_tree(package)?;
    let library = format!("usr/lib/{LIBRARY}");
    if let Some(file) = tree.get_mut(&library) {
        // Unlike Debian's, these distributions' libraries are executable.
        file.mode = 0o755;
    }
    if is_64_bit(package) {
        rename(&mut tree, &library, &format!("usr/lib64/{LIBRARY}"));
    }
    Ok(tree)
}

fn add_relations(builder: &mut PackageBuilder, package: &Package, needs: &Needs) {
    // These are the names that rpm's own generator gives to libraries and their versions.
    let is_64_bit = is_64_bit(package);
    let capability = |soname: &str, version: &str| {
        Dependency::any(match (is_64_bit, version) {
            (true, _) => format!("{soname}({version})(64bit)"),
            (false, "") => soname.to_owned(),
            (false, _) => format!("{soname}({version})"),
        })
    };
    for (soname, versions) in needs {
        builder.requires(capability(soname, ""));
        for version in versions {
            builder.requires(capability(soname, version));
        }
    }
    if package.has_runtime() {
        builder
            .provides(capability(LIBRARY, ""))
            .provides(Dependency::any(abi_package()))
            .recommends(capability("libOpenCL.so.1", ""))
            .post_install_script(LDCONFIG)
            .post_uninstall_script(LDCONFIG);
    } else {
        builder
            .requires(Dependency::greater_eq(RUNTIME_PACKAGE, RELEASE))
            .requires(Dependency::any(abi_package()));
    }
    if package.kind == Kind::Sdk {
        builder
            .provides(Dependency::eq(RUNTIME_PACKAGE, format!("{RELEASE}-1")))
            .conflicts(Dependency::any(RUNTIME_PACKAGE));
    }
}

fn add_files(builder: &mut PackageBuilder, tree: &Tree) -> Result<(), rpm::Error> {
    // rpm removes only the folders that a package owns, and lets several packages own one.
    let is_ours = |folder: &&str| {
        folder.to_lowercase().contains("/crosscl") || folder.starts_with("etc/OpenCL")
    };
    for folder in folders(tree).into_iter().filter(is_ours) {
        builder.with_dir_entry(FileOptions::dir(format!("/{folder}")).permissions(0o755))?;
    }
    for (path, file) in tree {
        let options = FileOptions::new(format!("/{path}")).permissions(file.mode as u16);
        let options = if path == ICD_PATH {
            options.config().noreplace()
        } else if path.starts_with("usr/share/licenses/") {
            options.license()
        } else if path.starts_with("usr/share/doc/") || path.starts_with("usr/share/man/") {
            options.doc()
        } else {
            options
        };
        builder.with_file_contents(file.bytes.clone(), options)?;
    }
    Ok(())
}
