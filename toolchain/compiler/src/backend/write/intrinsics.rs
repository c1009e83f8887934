//! Writes the SSA form's intrinsics, at any number of lanes.

use crosscl_abi::target::Architecture;
use crosscl_simd::ir::{Intrinsic, Type};

use super::function::{FunctionWriter, Operand};
use super::syntax::Mangled;
use crate::backend::Error;

/// The rounding operand of an AVX-512 intrinsic that asks for the current mode.
const CURRENT_ROUNDING: u64 = 4;

/// `vgetmant`'s operand for the interval [0.75, 1.5), with NaN for negative arguments.
const MANTISSA_AROUND_ONE: u64 = 0b1011;

impl FunctionWriter<'_, '_> {
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        mut args: Vec<Operand>,
    ) -> Result<Operand, Error> {
        use Intrinsic::*;
        if matches!(intrinsic, Abs | LeadingZeros | TrailingZeros) {
            // This operand says that no argument gives poison.
            args.push(self.constant(Type::BOOL, 0));
        }
        let is_arm = self.module.processor.architecture == Architecture::Arm;
        let name = match intrinsic {
            Abs => "abs",
            CountOnes => "ctpop",
            LeadingZeros => "ctlz",
            TrailingZeros => "cttz",
            ByteSwap => "bswap",
            BitReverse => "bitreverse",
            FunnelLeft => "fshl",
            FunnelRight => "fshr",
            SAddSat => "sadd.sat",
            UAddSat => "uadd.sat",
            SSubSat => "ssub.sat",
            USubSat => "usub.sat",
            Fma => "fma",
            Sqrt => "sqrt",
            FAbs => "fabs",
            CopySign => "copysign",
            MinNum if is_arm => return Ok(self.choose_number("olt", &args[0], &args[1])),
            MaxNum if is_arm => return Ok(self.choose_number("ogt", &args[0], &args[1])),
            MinNum => "minnum",
            MaxNum => "maxnum",
            Floor => "floor",
            Ceil => "ceil",
            Trunc => "trunc",
            RoundEven => "roundeven",
            FloatToSignedSat => return Ok(self.saturate("fptosi", ty, &args)),
            FloatToUnsignedSat => return Ok(self.saturate("fptoui", ty, &args)),
            ReciprocalEstimate | RsqrtEstimate | Scale | Exponent | Mantissa => {
                return self.in_registers(intrinsic, ty, &args);
            }
        };
        Ok(self.overloaded(name, ty, &args))
    }

    fn saturate(&mut self, conversion: &str, ty: Type, args: &[Operand]) -> Operand {
        let (to, from) = (Mangled(self.spelled(ty)), Mangled(args[0].ty));
        self.call(&format!("llvm.{conversion}.sat.{to}.{from}"), ty, args)
    }

    /// A minimum or maximum that ignores NaN. For ARMv7, LLVM would make a call for each lane.
    fn choose_number(&mut self, predicate: &str, left: &Operand, right: &Operand) -> Operand {
        let mask = Type::BOOL.with_lanes(left.ty.ty.lanes);
        let wins = self.define(
            mask,
            format_args!("fcmp {predicate} {left}, {}", right.text),
        );
        let is_alone = self.define(mask, format_args!("fcmp uno {right}, {}", right.text));
        let chosen = self.define(mask, format_args!("or {wins}, {}", is_alone.text));
        self.define(left.ty.ty, format_args!("select {chosen}, {left}, {right}"))
    }

    /// Applies an instruction that LLVM offers only for whole registers.
    fn in_registers(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        args: &[Operand],
    ) -> Result<Operand, Error> {
        let processor = self.module.processor;
        let element_bits = ty.element_bits(0);
        let register_lanes = match processor.is_gpu() {
            true => 1,
            false => {
                let bits = ty.lanes.next_power_of_two().saturating_mul(element_bits);
                bits.min(processor.vector_bits).max(128) / element_bits
            }
        };

        let mut whole: Option<Operand> = None;
        for start in (0..ty.lanes).step_by(register_lanes.into()) {
            let args = (args.iter().map(|it| self.slice(it, start, register_lanes))).collect();
            let part = self.in_register(intrinsic, args).ok_or_else(|| {
                Error::Internal(format!(
                    "the target has no {intrinsic:?} of {element_bits} bits"
                ))
            })?;
            let part = self.slice(&part, 0, ty.lanes);
            let source = |lane: u16| match lane.checked_sub(start) {
                Some(within) => i32::from(ty.lanes + within),
                None => lane.into(),
            };
            whole = Some(match whole {
                Some(earlier) => self.shuffle(&earlier, &part, (0..ty.lanes).map(source)),
                None => part,
            });
        }
        whole.ok_or_else(|| Error::Internal("a vector has no lanes".into()))
    }

    fn in_register(&mut self, intrinsic: Intrinsic, args: Vec<Operand>) -> Option<Operand> {
        let processor = self.module.processor;
        let ty = args[0].ty.ty;
        if processor.has_avx512 {
            return self.with_avx512(intrinsic, args);
        }
        if processor.is_gpu() && intrinsic == Intrinsic::ReciprocalEstimate {
            // LLVM's intrinsic for this flushes denormals.
            let call = r#"call float asm "rcp.approx.f32 $0, $1;", "=f,f""#;
            return Some(self.define(ty, format_args!("{call}({}) memory(none)", args[0])));
        }
        let [reciprocal, reciprocal_root] = match (processor.architecture, ty.lanes) {
            _ if ty.element() != Type::float(32) => return None,
            (Architecture::X86_64, 4) => ["x86.sse.rcp.ps", "x86.sse.rsqrt.ps"],
            (Architecture::X86_64, _) => ["x86.avx.rcp.ps.256", "x86.avx.rsqrt.ps.256"],
            (Architecture::Arm, _) => ["arm.neon.vrecpe.v4f32", "arm.neon.vrsqrte.v4f32"],
            (Architecture::Aarch64, _) => {
                ["aarch64.neon.frecpe.v4f32", "aarch64.neon.frsqrte.v4f32"]
            }
            (Architecture::Nvptx64, _) => {
                return Some(self.call("llvm.nvvm.rsqrt.approx.f", ty, &args));
            }
            (Architecture::Riscv64, _) => return None,
        };
        let name = match intrinsic {
            Intrinsic::ReciprocalEstimate => reciprocal,
            Intrinsic::RsqrtEstimate => reciprocal_root,
            _ => return None,
        };
        Some(self.call(&format!("llvm.{name}"), ty, &args))
    }

    fn with_avx512(&mut self, intrinsic: Intrinsic, mut args: Vec<Operand>) -> Option<Operand> {
        let ty = args[0].ty.ty;
        let (name, rounds) = match intrinsic {
            Intrinsic::ReciprocalEstimate => ("rcp14", false),
            Intrinsic::RsqrtEstimate => ("rsqrt14", false),
            Intrinsic::Scale => ("mask.scalef", true),
            Intrinsic::Exponent => ("mask.getexp", true),
            Intrinsic::Mantissa => ("mask.getmant", true),
            _ => return None,
        };
        if intrinsic == Intrinsic::Mantissa {
            args.push(self.constant(Type::I32, MANTISSA_AROUND_ONE));
        }
        // Every form takes values for the lanes that are off, and a mask.
        args.push(self.constant(ty, 0));
        args.push(self.literal(Type::int(ty.lanes.max(8)), "-1"));
        let bits = ty.lanes * ty.element_bits(0);
        if rounds && bits == 512 {
            args.push(self.constant(Type::I32, CURRENT_ROUNDING));
        }
        let precision = if ty.element_bits(0) == 32 { "ps" } else { "pd" };
        Some(self.call(
            &format!("llvm.x86.avx512.{name}.{precision}.{bits}"),
            ty,
            &args,
        ))
    }
}
