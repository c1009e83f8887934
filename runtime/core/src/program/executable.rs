//! A program's code, loaded on one device.

use std::sync::Arc;

use crosscl_abi::binary::Image;
use crosscl_abi::options::{BuildOptions, Flags};
use crosscl_abi::{kernel, printf};

use crate::build::Variants;
use crate::driver::{DeviceError, Function, FunctionLimits, PrintfSink};
use crate::{Buffer, Context, Result, os};

pub(crate) struct Executable {
    pub kernels: Vec<Arc<LoadedKernel>>,
}

/// One kernel on one device.
pub struct LoadedKernel {
    pub limits: FunctionLimits,
    pub description: kernel::Kernel,
    /// It was compiled with `-cl-kernel-arg-info`.
    pub(crate) shows_arguments: bool,
    pub(crate) function: Arc<dyn Function>,
    pub(crate) variants: Variants,
    pub(crate) printf: Option<PrintfSink>,
    pub(crate) variables: Option<Arc<Buffer>>,
}

impl Executable {
    pub fn load(context: &Arc<Context>, device: usize, image: &Arc<Image>) -> Result<Self> {
        let code = (image.code.as_ref())
            .ok_or_else(|| DeviceError::InvalidCode("the binary has no machine code".into()))?;
        let session = context.session(device)?;
        let functions = session.load(code)?;
        let variants = Variants::for_program(session, context.devices()[device].info(), image);
        let create = |variables| super::variables::create(context, device, variables);
        let variables = image.variables.as_ref().map(create).transpose()?;

        let options = BuildOptions::parse(&image.header.options).unwrap_or_default();
        let strings = code.printf_strings.clone();
        let print: PrintfSink =
            Arc::new(move |buffer| os::print(&printf::format(buffer, &strings)));
        let parts = code.kernels.iter().zip(functions).zip(variants);
        let kernels = parts.map(|((description, function), variants)| {
            Arc::new(LoadedKernel {
                limits: function.limits(),
                description: description.clone(),
                shows_arguments: options.has(Flags::KERNEL_ARG_INFO),
                function,
                variants,
                variables: variables.clone(),
                printf: description.uses_printf.then(|| print.clone()),
            })
        });
        Ok(Self {
            kernels: kernels.collect(),
        })
    }

    pub fn find(&self, name: &str) -> Option<Arc<LoadedKernel>> {
        let is_named = |kernel: &&Arc<LoadedKernel>| kernel.description.signature.name == name;
        self.kernels.iter().find(is_named).cloned()
    }
}
