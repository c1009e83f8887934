//! Rebuilds each address as a sum, with what changes least added first and the constant last.
//!
//! Extensions are pushed through arithmetic that cannot wrap, so that `a[row * n + col]` with `int`
//! indices falls into a part that is the same for all lanes and a part that follows them.
//!
//! Where the object is known to be smaller than 2 GiB, only the low 32 bits of the sum matter. An index
//! that might wrap is then summed in 32 bits, which keeps its stride, and gathers get 32-bit offsets.

use cranelift_entity::SecondaryMap;

use crate::Options;
use crate::analysis::{Axes, Divergence, homes};
use crate::ir::{
    BinaryOp, Block, Builder, CastOp, Function, NoWrap, Op, Query, Space, Type, Value, sign_extend,
    zero_extend,
};

/// A constant below this may be added after the 32-bit sum without taking that out of range.
const SEPARATE_CONSTANT: i64 = 1 << 19;

/// Sums are followed this deep.
const DEPTH: u32 = 24;

#[derive(Clone, Copy, PartialEq)]
struct Term {
    value: Value,
    /// How `value` becomes a word.
    extension: Option<CastOp>,
    factor: i64,
}

struct Sum<'a> {
    terms: Vec<Term>,
    constant: i64,
    /// Whether only the low 32 bits count.
    wraps: bool,
    options: &'a Options,
}

pub fn regroup_addresses(function: &mut Function, axes: Axes, options: &Options) {
    let divergence = Divergence::new(function, axes);
    let homes = homes(function, &divergence.cfg);
    function.rewrite(|b, value| {
        if *b.op(value) != Op::Offset || divergence.shapes[value].is_uniform() {
            return None;
        }
        let root = b.root(value);
        let is_small = options.assumes.small
            || matches!(b.ty(root).space(), Some(Space::Local | Space::Private));
        let mut sum = Sum::of(b, value, false, options);
        if b.function.word == Type::I64 && is_small && sum.gains_from_wrapping(&divergence) {
            let wrapping = Sum::of(b, value, true, options);
            if wrapping.has_short_strides(&divergence) {
                sum = wrapping;
            }
        }
        Some(sum.build(b, root, &divergence, &homes))
    });
}

impl<'a> Sum<'a> {
    fn of(f: &Function, mut pointer: Value, wraps: bool, options: &'a Options) -> Sum<'a> {
        let mut sum = Sum {
            terms: Vec::new(),
            constant: 0,
            wraps,
            options,
        };
        while let (Op::Offset, &[base, bytes]) = (f.op(pointer), f.args(pointer)) {
            sum.add(f, bytes, None, 1, DEPTH);
            pointer = base;
        }
        if wraps {
            sum.constant = sign_extend(sum.constant, 32);
        }
        sum
    }

    fn gains_from_wrapping(&self, divergence: &Divergence) -> bool {
        self.terms
            .iter()
            .any(|term| match divergence.shapes[term.value].stride {
                None => true,
                Some(stride) => stride != 0 && term.extension.is_some(),
            })
    }

    /// A long stride could take an inactive first lane out of range.
    fn has_short_strides(&self, divergence: &Divergence) -> bool {
        self.terms.iter().all(|term| {
            let stride = divergence.shapes[term.value].stride.unwrap_or(0);
            stride.wrapping_mul(term.factor).unsigned_abs() <= 1 << 12
        })
    }

    fn add(
        &mut self,
        f: &Function,
        value: Value,
        extension: Option<CastOp>,
        factor: i64,
        depth: u32,
    ) {
        let constant = |value: Value| {
            let signed = f.integer(value)?;
            Some(match extension {
                Some(CastOp::ZeroExtend) => zero_extend(signed, f.bits(f.ty(value))) as i64,
                _ => signed,
            })
        };
        if let Some(constant) = constant(value) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        }
        let args = f.args(value);
        let is_modular = self.wraps && f.bits(f.ty(value)) >= 32;
        let exact = |no_wrap: NoWrap| match extension {
            _ if is_modular => true,
            None => true,
            Some(CastOp::ZeroExtend) => no_wrap.unsigned,
            Some(_) => no_wrap.signed,
        };
        match *f.op(value) {
            _ if depth == 0 || self.terms.len() > DEPTH as usize => {}
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), no_wrap) if exact(no_wrap) => {
                let second = if op == BinaryOp::Sub {
                    factor.wrapping_neg()
                } else {
                    factor
                };
                self.add(f, args[0], extension, factor, depth - 1);
                return self.add(f, args[1], extension, second, depth - 1);
            }
            Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Shl), no_wrap) if exact(no_wrap) => {
                let scale = constant(args[1]).and_then(|right| match op {
                    BinaryOp::Shl => 1i64.checked_shl(u32::try_from(right).ok()?),
                    _ => Some(right),
                });
                if let Some(scale) = scale {
                    return self.add(f, args[0], extension, factor.wrapping_mul(scale), depth - 1);
                }
            }
            Op::Cast(CastOp::SignExtend) if extension != Some(CastOp::ZeroExtend) => {
                return self.add(f, args[0], Some(CastOp::SignExtend), factor, depth - 1);
            }
            Op::Cast(CastOp::ZeroExtend) => {
                return self.add(f, args[0], Some(CastOp::ZeroExtend), factor, depth - 1);
            }
            Op::Cast(CastOp::ExtendNonNegative) => {
                let extension = match f.op(args[0]) {
                    Op::Binary(_, no_wrap) if !no_wrap.signed => CastOp::ZeroExtend,
                    _ => CastOp::SignExtend,
                };
                return self.add(f, args[0], Some(extension), factor, depth - 1);
            }
            Op::Cast(CastOp::Truncate)
                if f.ty(value) == Type::I32 && self.is_small_id(f, args[0]) =>
            {
                return self.add(f, args[0], None, factor, 0);
            }
            _ => {}
        }
        let same = |term: &&mut Term| (term.value, term.extension) == (value, extension);
        match self.terms.iter_mut().find(same) {
            Some(term) => term.factor = term.factor.wrapping_add(factor),
            None => self.terms.push(Term {
                value,
                extension,
                factor,
            }),
        }
    }

    /// Whether `value` is an id that is known to be below 2^31.
    fn is_small_id(&self, f: &Function, value: Value) -> bool {
        match f.op(value) {
            Op::Query(Query::LocalId, _) => true,
            Op::Query(Query::GlobalId | Query::GroupId, _) => self.options.assumes.small,
            _ => false,
        }
    }

    fn build(
        mut self,
        b: &mut Builder,
        root: Value,
        divergence: &Divergence,
        homes: &SecondaryMap<Value, Block>,
    ) -> Value {
        let shape = |term: &Term| divergence.shapes[term.value];
        self.terms.sort_by_key(|term| {
            let depth = divergence.loops.depth(homes[term.value]);
            let is_tile_wide = shape(term).is_uniform();
            (
                shape(term).stride.is_none(),
                depth,
                !is_tile_wide,
                term.value,
            )
        });
        let word = b.function.word;
        if self.wraps {
            let separate = self.constant % SEPARATE_CONSTANT;
            let mut total = b.int(Type::I32, self.constant - separate);
            for term in self.terms {
                let bytes = term.build(b, Type::I32);
                total = b.add(total, bytes);
            }
            let pointer = b.offset(root, total);
            return b.offset_by(pointer, separate);
        }
        let pointer = self.terms.into_iter().fold(root, |pointer, term| {
            let bytes = term.build(b, word);
            b.offset(pointer, bytes)
        });
        b.offset_by(pointer, sign_extend(self.constant, b.bits(word)))
    }
}

impl Term {
    fn build(self, b: &mut Builder, ty: Type) -> Value {
        let value = b.resize(self.extension.unwrap_or(CastOp::SignExtend), self.value, ty);
        let factor = b.int(ty, self.factor);
        // A product as wide as a pointer may become an addressing mode's scale, which this allows.
        let no_wrap = NoWrap {
            signed: ty == b.function.word,
            unsigned: false,
        };
        b.emit(Op::Binary(BinaryOp::Mul, no_wrap), ty, &[value, factor])
    }
}
