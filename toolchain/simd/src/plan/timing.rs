//! What each instruction costs, in the cycles of a typical out-of-order core. Only the proportions
//! matter.

use crate::ir::{BinaryOp, CastOp, Function, Intrinsic, Op, Space, Type, Value};
use crate::{Machine, Options};

#[derive(Clone, Copy, Default)]
pub struct Timing {
    /// For how long it occupies the units that compute, and those that reach memory.
    pub compute: f64,
    pub memory: f64,
    pub latency: f64,
}

const SCALAR: f64 = 0.22;
const VECTOR: f64 = 0.4;
const LOAD_LATENCY: f64 = 5.0;

/// The vector registers that a `ty` fills.
pub fn registers(f: &Function, ty: Type, machine: &Machine) -> f64 {
    let bits = match f.bits(ty) {
        _ if !ty.is_vector() => return if ty.is_float() { 1.0 } else { 0.0 },
        1 if machine.has_mask_registers => return 0.0,
        1 => 32,
        bits => bits,
    };
    (f64::from(bits) * f64::from(ty.lanes) / f64::from(machine.vector_bits.max(32))).ceil()
}

pub fn timing(f: &Function, value: Value, options: &Options) -> Timing {
    use BinaryOp::*;
    let machine = &options.machine;
    let (ty, args) = (f.ty(value), f.args(value));
    let types = || args.iter().map(|&arg| f.ty(arg)).chain([ty]);
    let lanes = f64::from(types().map(|ty| ty.lanes).max().unwrap_or(1));
    let is_emulated =
        !machine.has_vector_doubles && types().any(|ty| ty.element() == Type::float(64));
    let count = match is_emulated {
        true => lanes,
        false => types()
            .map(|ty| registers(f, ty, machine))
            .fold(1.0, f64::max),
    };
    let is_general = types().all(|ty| !ty.is_vector() && !ty.is_float());
    let each = if is_general { SCALAR } else { VECTOR };
    let computes = |units: f64, latency: f64| Timing {
        compute: units * count * each,
        memory: 0.0,
        latency,
    };
    let by_lane = |cycles: f64, latency: f64| Timing {
        compute: cycles * lanes,
        memory: 0.0,
        latency,
    };
    let is_loaded = |arg: Value| matches!(f.op(arg), Op::Load(_));
    match f.op(value) {
        Op::Load(_) | Op::Store(_) => access(f, value, options),
        Op::Offset if !ty.is_vector() && f.op(args[1]).is_leaf() => Timing::default(),
        // Gathers and scatters add their base themselves.
        Op::Offset if ty.is_vector() && !f.ty(args[0]).is_vector() => Timing::default(),
        Op::Cast(
            CastOp::Bits | CastOp::AddressSpace | CastOp::PointerToInt | CastOp::IntToPointer,
        )
        | Op::Parameter
        | Op::Stack { .. }
        | Op::Prefetch
        | Op::Freeze
        | Op::Result(_) => Timing::default(),
        Op::Cast(CastOp::Truncate) if is_general => Timing::default(),
        Op::Splat if is_loaded(args[0]) => Timing::default(),
        Op::Splat => Timing {
            compute: 1.5 * VECTOR,
            memory: 0.0,
            latency: 5.0,
        },
        Op::Extract => Timing {
            compute: 2.0 * VECTOR,
            memory: 0.0,
            latency: 6.0,
        },
        Op::Insert => Timing {
            compute: 1.2 * VECTOR,
            memory: 0.0,
            latency: 1.0,
        },
        Op::Shuffle(picks) => {
            let repeats = picks.len() > f.ty(args[0]).lanes.into() && args[0] == args[1];
            let is_broadcast = repeats && picks[0] == 0 && picks[1] == 1 && is_loaded(args[0]);
            let results = registers(f, ty, machine).max(1.0);
            Timing {
                compute: if is_broadcast {
                    0.0
                } else {
                    1.3 * VECTOR * results
                },
                memory: 0.0,
                latency: 3.0,
            }
        }
        Op::Permute => computes(1.3, 4.0),
        Op::Any | Op::All => computes(1.5, 4.0),
        Op::Binary(FDiv, _) | Op::Intrinsic(Intrinsic::Sqrt) => {
            computes(f64::from(f.bits(ty)) / 3.0, 14.0)
        }
        Op::Binary(FAdd | FSub | FMul, _) | Op::Intrinsic(Intrinsic::Fma) => computes(1.0, 4.0),
        Op::Binary(UDiv | SDiv | URem | SRem, _) => match f.op(args[1]).is_leaf() {
            true if f.bits(ty) <= 32 => computes(6.0, 10.0),
            true => by_lane(1.5, 10.0),
            false => by_lane(8.0, 16.0),
        },
        Op::Binary(Mul, _) if f.bits(ty) > 64 => by_lane(2.0, 6.0),
        Op::Binary(Mul, _) if f.op(args[1]).is_leaf() => computes(1.0, 2.0),
        Op::Binary(Mul, _) => computes(1.5, 4.0),
        Op::Select if machine.has_mask_registers && !is_general => computes(0.6, 2.0),
        Op::Atomic(..) | Op::CompareExchange(_) | Op::Fence(_) | Op::Call(_) | Op::Assembly(_) => {
            Timing {
                compute: 0.0,
                memory: 20.0,
                latency: 20.0,
            }
        }
        _ if is_general => computes(1.0, 1.0),
        Op::Cast(_) | Op::CompareFloats(_) | Op::CompareInts(_) | Op::Intrinsic(_) => {
            computes(1.0, 3.0)
        }
        _ => computes(1.0, 2.0),
    }
}

fn access(f: &Function, value: Value, options: &Options) -> Timing {
    let machine = &options.machine;
    let args = f.args(value);
    let is_store = matches!(f.op(value), Op::Store(_));
    let moved = f.ty(if is_store { args[1] } else { value });
    let pointer = f.ty(args[0]);
    if pointer.is_vector() {
        let is_native = !is_store && machine.has_gather;
        let each = if is_native && f.bits(moved) >= 32 {
            0.85
        } else {
            1.2
        };
        let cycles = each * f64::from(moved.lanes);
        return Timing {
            compute: cycles,
            memory: cycles,
            latency: 55.0,
        };
    }
    let port = if is_store { 0.7 } else { 0.4 };
    // A buffer is seldom in the first cache.
    let bytes_per_cycle = if options.assumes.exceeds_cache {
        16.0
    } else {
        48.0
    };
    let transfer = if pointer.space() == Some(Space::Global) {
        f.bytes(moved) as f64 / bytes_per_cycle
    } else {
        0.0
    };
    let memory = (port * registers(f, moved, machine).max(1.0)).max(transfer);
    Timing {
        compute: 0.0,
        memory,
        latency: LOAD_LATENCY,
    }
}
