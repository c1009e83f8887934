//! A readable form of a function, for tests and for `CROSSCL_KEEP_TEMPS`.

use std::fmt::{self, Display, Formatter};

use super::{Edge, Function, Op, Scalar, Terminator, Type, Value};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.scalar {
            Scalar::Void => write!(f, "void")?,
            Scalar::Int(bits) => write!(f, "i{bits}")?,
            Scalar::Float(bits) => write!(f, "f{bits}")?,
            Scalar::Pointer(space) => write!(f, "{}", format!("{space:?}").to_lowercase())?,
        }
        if self.is_vector() {
            write!(f, "x{}", self.lanes)?;
        }
        Ok(())
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = match self {
            Op::Binary(op, no_wrap) => {
                let signed = if no_wrap.signed { ".nsw" } else { "" };
                let unsigned = if no_wrap.unsigned { ".nuw" } else { "" };
                format!("{op:?}{signed}{unsigned}")
            }
            Op::CompareInts(predicate) => format!("icmp.{predicate:?}"),
            Op::CompareFloats(predicate) => format!("fcmp.{predicate:?}"),
            Op::Cast(op) => format!("{op:?}"),
            Op::Intrinsic(intrinsic) => format!("{intrinsic:?}"),
            Op::Load(_) => "load".into(),
            Op::Store(access) if access.streaming => "store.streaming".into(),
            Op::Store(_) => "store".into(),
            Op::Query(query, dimension) => format!("{query:?}.{dimension}"),
            Op::Pseudo(pseudo) => format!("{pseudo:?}"),
            other => format!("{other:?}"),
        };
        f.write_str(&name.to_lowercase())
    }
}

impl Function {
    fn operand(&self, value: Value) -> String {
        match (self.integer(value), self.op(value)) {
            (Some(integer), _) => integer.to_string(),
            (_, Op::Constant(bits)) => format!("{bits:#x}"),
            (_, op) if op.is_leaf() => op.to_string(),
            _ => value.to_string(),
        }
    }

    fn operands(&self, values: &[Value]) -> String {
        let texts: Vec<_> = values.iter().map(|&value| self.operand(value)).collect();
        texts.join(", ")
    }

    fn edge(&self, edge: &Edge) -> String {
        format!("{}({})", edge.to, self.operands(&edge.args))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for block in self.reverse_postorder() {
            let data = &self.blocks[block];
            let parameters: Vec<_> = (data.parameters.iter())
                .map(|&value| format!("{value}: {}", self.ty(value)))
                .collect();
            writeln!(f, "{block}({}):", parameters.join(", "))?;
            for &value in &data.instructions {
                let text = format!("{} {}", self.op(value), self.operands(self.args(value)));
                match self.ty(value) {
                    Type::VOID => writeln!(f, "  {}", text.trim_end())?,
                    ty => writeln!(f, "  {value}: {ty} = {}", text.trim_end())?,
                }
            }
            match &data.terminator {
                Terminator::Unreachable => writeln!(f, "  unreachable")?,
                Terminator::Return(values) => writeln!(f, "  return({})", self.operands(values))?,
                Terminator::Jump(edge) => writeln!(f, "  jump {}", self.edge(edge))?,
                Terminator::Branch {
                    condition, edges, ..
                } => {
                    let [if_true, if_false] = edges.each_ref().map(|edge| self.edge(edge));
                    let condition = self.operand(*condition);
                    writeln!(f, "  branch {condition}, {if_true}, {if_false}")?;
                }
            }
        }
        Ok(())
    }
}
