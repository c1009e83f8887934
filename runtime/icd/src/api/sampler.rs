//! Samplers.

use std::sync::Arc;

use crosscl_core::sampler::{Addressing, Filter, SamplerMode};
use crosscl_core::{Context, Result, Sampler, ensure, error};
use crosscl_icd_macros::entry;
use opencl_sys::*;

use crate::boundary::{self, Answer, In, Ref, reference_count, unknown_query};

const TRUTHS: [(cl_bool, bool); 2] = [(CL_FALSE, false), (CL_TRUE, true)];

const ADDRESSING_MODES: [(cl_addressing_mode, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];

const FILTERS: [(cl_filter_mode, Filter); 2] = [
    (CL_FILTER_NEAREST, Filter::Nearest),
    (CL_FILTER_LINEAR, Filter::Linear),
];

fn decode<T: Copy>(table: &[(u32, T)], code: u64, what: &str) -> Result<T> {
    let found = table.iter().find(|known| u64::from(known.0) == code);
    (found.map(|known| known.1)).ok_or_else(|| error!(InvalidValue, "{code:#x} is no {what}"))
}

fn encode<T: PartialEq>(table: &[(u32, T)], value: T) -> Answer {
    let found = table.iter().filter(|known| known.1 == value);
    Answer::array(found.map(|known| known.0))
}

fn mode([is_normalised, addressing, filter]: [u64; 3]) -> Result<SamplerMode> {
    Ok(SamplerMode {
        is_normalised: decode(&TRUTHS, is_normalised, "truth value")?,
        addressing: decode(&ADDRESSING_MODES, addressing, "addressing mode")?,
        filter: decode(&FILTERS, filter, "filter mode")?,
    })
}

#[entry(clCreateSampler)]
fn create(
    context: Ref<Context>,
    is_normalised: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Arc<Sampler>> {
    let mode = mode([is_normalised.into(), addressing.into(), filter.into()])?;
    Ok(Sampler::new(&context, mode, Vec::new()))
}

#[entry(clCreateSamplerWithProperties)]
fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Arc<Sampler>> {
    let keys_and_defaults = [
        (CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
        (CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
        (CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST),
    ];
    let list = properties.property_list();
    let mut stated = [None; 3];
    for &[key, value] in list.as_chunks().0 {
        let index = (keys_and_defaults.iter()).position(|known| u64::from(known.0) == key);
        let index = index.ok_or_else(|| error!(InvalidValue, "unknown property {key:#x}"))?;
        ensure!(
            stated[index].replace(value).is_none(),
            InvalidValue,
            "property {key:#x} is given twice"
        );
    }
    let value = |index: usize| stated[index].unwrap_or(keys_and_defaults[index].1.into());
    Ok(Sampler::new(&context, mode([0, 1, 2].map(value))?, list))
}

#[entry(clRetainSampler)]
fn retain(sampler: Ref<Sampler>) -> Result<()> {
    boundary::retain(sampler)
}

#[entry(clReleaseSampler)]
fn release(sampler: Ref<Sampler>) -> Result<()> {
    boundary::release(sampler)
}

#[entry(clGetSamplerInfo)]
fn get_info(sampler: Ref<Sampler>, name: cl_sampler_info) -> Result<Answer> {
    let mode = sampler.mode();
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => reference_count(&sampler).into(),
        CL_SAMPLER_CONTEXT => sampler.context().into(),
        CL_SAMPLER_NORMALIZED_COORDS => mode.is_normalised.into(),
        CL_SAMPLER_ADDRESSING_MODE => encode(&ADDRESSING_MODES, mode.addressing),
        CL_SAMPLER_FILTER_MODE => encode(&FILTERS, mode.filter),
        CL_SAMPLER_PROPERTIES => Answer::array(sampler.properties().iter().copied()),
        _ => return Err(unknown_query(name)),
    })
}
