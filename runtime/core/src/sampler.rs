//! Samplers: how a kernel reads an image.

use std::sync::Arc;

use crate::{Context, Header};

#[repr(C)]
pub struct Sampler {
    header: Header,
    context: Arc<Context>,
    mode: SamplerMode,
    /// The property list as the application gave it.
    properties: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct SamplerMode {
    pub is_normalised: bool,
    pub addressing: Addressing,
    pub filter: Filter,
}

/// The values are those of OpenCL C's `CLK_ADDRESS_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

/// The values are those of OpenCL C's `CLK_FILTER_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest = 0x10,
    Linear = 0x20,
}

impl Sampler {
    pub fn new(context: &Arc<Context>, mode: SamplerMode, properties: Vec<u64>) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            context: context.clone(),
            mode,
            properties,
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn mode(&self) -> SamplerMode {
        self.mode
    }

    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    /// What a kernel gets.
    pub(crate) fn bits(&self) -> u32 {
        let mode = self.mode;
        u32::from(mode.is_normalised) | mode.addressing as u32 | mode.filter as u32
    }
}
