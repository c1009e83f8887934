//! The libraries that a program needs, read from its ELF file.

use std::collections::{BTreeMap, BTreeSet};

use crosscl_abi::target::{Architecture, Target};
use object::read::elf::{ElfFile, FileHeader};
use object::{Endianness, Object, elf};

/// For each SONAME, the symbol versions that are asked of it.
pub(crate) type Needs = BTreeMap<String, BTreeSet<String>>;

/// Fails, with the reason, unless `bytes` are a program for `target`.
pub(crate) fn add_needs(bytes: &[u8], target: &Target, needs: &mut Needs) -> Result<(), String> {
    let found = match target.pointer_bits {
        32 => read::<elf::FileHeader32<Endianness>>(bytes, needs),
        _ => read::<elf::FileHeader64<Endianness>>(bytes, needs),
    };
    match (
        found.map_err(|error| error.to_string())?,
        target.architecture,
    ) {
        (object::Architecture::X86_64, Architecture::X86_64)
        | (object::Architecture::Arm, Architecture::Arm)
        | (object::Architecture::Aarch64, Architecture::Aarch64)
        | (object::Architecture::Riscv64, Architecture::Riscv64) => Ok(()),
        (other, _) => Err(format!("it is for {other:?}")),
    }
}

fn read<Elf: FileHeader>(bytes: &[u8], needs: &mut Needs) -> object::Result<object::Architecture> {
    let file = ElfFile::<Elf>::parse(bytes)?;
    let (sections, endian) = (file.elf_section_table(), file.endian());
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();

    let dynamic = sections.dynamic_table(endian, bytes)?;
    for entry in &dynamic {
        if entry.tag == elf::DT_NEEDED {
            needs.entry(text(dynamic.string(entry)?)).or_default();
        }
    }
    if let Some((mut libraries, link)) = sections.gnu_verneed(endian, bytes)? {
        let strings = sections.strings(endian, bytes, link)?;
        while let Some((library, mut versions)) = libraries.next()? {
            let needed = needs
                .entry(text(library.file(endian, strings)?))
                .or_default();
            while let Some(version) = versions.next()? {
                needed.insert(text(version.name(endian, strings)?));
            }
        }
    }
    Ok(file.architecture())
}
