//! Programs that come as binaries: choosing an image, and rebuilding one whose code does not fit.

use crosscl_abi::binary::{Header, Image, Stage};
use crosscl_abi::entry::ABI_VERSION;
use crosscl_abi::protocol::Input;

use super::{BuildError, Built, compile, has_compiler};
use crate::driver::DeviceInfo;

/// The image of a binary that suits a device best: one whose code it runs, or else one that can be
/// rebuilt. This never starts the compiler.
pub fn choose_image(device: &DeviceInfo, images: Vec<Image>) -> Result<Image, BuildError> {
    let mut refusals = Vec::new();
    let mut usable = Vec::new();
    for image in images {
        match way_to_use(device, &image) {
            Ok(way) => usable.push((way, image)),
            Err(reason) => refusals.push(reason),
        }
    }
    let best = usable.into_iter().max_by_key(|(way, image)| {
        let header = &image.header;
        let is_related = header.architecture == device.target.architecture;
        let is_exact = header.target == device.target.name;
        (*way, is_related, is_exact, header.priority)
    });
    match best {
        Some((way, image)) => {
            tracing::debug!("using the {way:?} for {} of a binary", image.header.target);
            Ok(image)
        }
        None if refusals.is_empty() => Err(BuildError::UnusableBinary("it is empty".to_owned())),
        None => Err(BuildError::UnusableBinary(refusals.join("; "))),
    }
}

/// Makes an executable for a device of an image from [`choose_image`].
pub fn finish(device: &DeviceInfo, image: Image) -> Result<Built, BuildError> {
    match way_to_use(device, &image).map_err(BuildError::UnusableBinary)? {
        Way::Code => Ok(Built {
            image,
            log: String::new(),
        }),
        // The bitcode carries the options that it was compiled with.
        Way::Bitcode => {
            let input = Input::Bitcode(vec![image.bitcode]);
            Ok(compile(&device.target, input, "", Stage::Executable)?.into_built())
        }
    }
}

/// The part of an image that a device can use, the better one last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Bitcode,
    Code,
}

fn way_to_use(device: &DeviceInfo, image: &Image) -> Result<Way, String> {
    let Some(misfit) = misfit(device, image) else {
        return Ok(Way::Code);
    };
    let header = &image.header;
    let obstacle = if image.bitcode.is_empty() {
        "it has no bitcode to rebuild from"
    } else if header.pointer_bits != device.target.pointer_bits {
        "its bitcode is for another pointer width"
    } else if header.stage == Stage::Executable && !has_compiler() {
        "there is no compiler to rebuild it"
    } else {
        return Ok(Way::Bitcode);
    };
    let target = &header.target;
    Err(format!("the image for {target} {misfit}, and {obstacle}"))
}

/// Why a device cannot run an image's code.
fn misfit(device: &DeviceInfo, image: &Image) -> Option<String> {
    let unlinked = || {
        image
            .code
            .is_none()
            .then(|| "has not been linked".to_owned())
    };
    header_misfit(device, &image.header).or_else(unlinked)
}

/// Why an image is not meant for a device.
pub(super) fn header_misfit(device: &DeviceInfo, header: &Header) -> Option<String> {
    let machine = &device.machine;
    let missing: Vec<&str> = (header.requires.iter().map(String::as_str))
        .filter(|feature| !machine.has(feature))
        .collect();
    if (header.architecture, header.float_abi) != (machine.architecture, machine.float_abi) {
        let own = &device.target.name;
        Some(format!("is for another kind of processor than {own}"))
    } else if !missing.is_empty() {
        let missing = missing.join(", ");
        Some(format!("needs {missing}, which this device lacks"))
    } else if header.abi_version != ABI_VERSION {
        let version = header.abi_version;
        Some(format!("has entry ABI {version} instead of {ABI_VERSION}"))
    } else {
        None
    }
}
