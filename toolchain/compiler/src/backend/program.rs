//! A module in the SSA form: what the reader makes and the writer takes.

use cranelift_entity::PrimaryMap;
use crosscl_simd::ir::{self, Assembly, Location, Space, Symbol, SymbolData, Type};

use crate::llvm::debug::Printed;

/// The variables and functions that kernels refer to, with the tables that [`ir`] leaves opaque.
#[derive(Default)]
pub struct Program {
    pub symbols: ir::Symbols,
    /// One entry for each of `symbols`.
    pub definitions: PrimaryMap<Symbol, Definition>,
    pub positions: PrimaryMap<Location, Position>,
    /// The source's scopes and variables, for a debugger.
    pub notes: Printed,
    pub assemblies: PrimaryMap<Assembly, InlineAssembly>,
}

pub struct Definition {
    pub name: String,
    pub contents: Contents,
}

pub enum Contents {
    /// A variable without an initial value, such as a `__local` one.
    Uninitialised,
    Data(Data),
    /// The `__local` arguments of a GPU kernel, whose size each launch gives.
    DynamicLocalMemory,
    /// A function that tells a debugger the address of the variable that `note` describes.
    Watch {
        note: usize,
        location: Location,
    },
    Function {
        results: Vec<Type>,
        /// `None` for one of LLVM's intrinsics.
        body: Option<ir::Function>,
    },
}

/// A variable's initial value.
pub struct Data {
    pub bytes: Vec<u8>,
    /// In rising order of place.
    pub relocations: Vec<Relocation>,
    pub read_only: bool,
}

/// The pointer at byte `place` points `offset` bytes into `symbol`.
pub struct Relocation {
    pub place: usize,
    pub space: Space,
    pub symbol: Symbol,
    pub offset: i64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Position {
    pub scope: Scope,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Scope {
    File(String),
    /// A function or block of the source. Notes are indices into [`Program::notes`].
    Source {
        note: usize,
        /// Where it was inlined, and the note of that call.
        caller: Option<(Location, usize)>,
    },
}

pub struct InlineAssembly {
    pub text: Vec<u8>,
    pub constraints: Vec<u8>,
    pub has_side_effects: bool,
    pub results: Vec<Type>,
}

impl InlineAssembly {
    /// Whether the results depend on the operands alone, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        // These read a special register, or talk to the rest of a warp.
        const THREAD_WORDS: [&str; 5] = ["%", ".sync", "shfl", "vote", "activemask"];
        let text = String::from_utf8_lossy(&self.text);
        !self.has_side_effects
            && !String::from_utf8_lossy(&self.constraints).contains("~{memory}")
            && !THREAD_WORDS.iter().any(|word| text.contains(word))
    }
}

/// A function that the machine code exports.
pub struct Export {
    pub name: String,
    pub function: ir::Function,
    pub results: Vec<Type>,
    /// What stands between `define` and the result type in LLVM's syntax.
    pub linkage: &'static str,
    /// LLVM's attributes for each parameter. The list may end early.
    pub parameter_attributes: Vec<String>,
    pub attributes: String,
}

impl Program {
    pub fn add(&mut self, name: &str, data: SymbolData, contents: Contents) -> Symbol {
        self.symbols.push(data);
        self.definitions.push(Definition {
            name: name.to_owned(),
            contents,
        })
    }

    /// The symbol called `name`, which is added if there is none yet.
    pub fn shared(&mut self, name: &str, data: SymbolData, contents: Contents) -> Symbol {
        match self.definitions.iter().find(|(_, it)| it.name == name) {
            Some((symbol, _)) => symbol,
            None => self.add(name, data, contents),
        }
    }

    pub fn is_local_variable(&self, symbol: Symbol) -> bool {
        matches!(
            self.symbols[symbol],
            SymbolData::Variable {
                space: Space::Local,
                ..
            }
        )
    }

    /// The symbol for one of LLVM's intrinsics, which returns `result`.
    pub fn intrinsic(&mut self, name: &str, result: Type) -> Symbol {
        let contents = Contents::Function {
            results: (result != Type::VOID)
                .then_some(result)
                .into_iter()
                .collect(),
            body: None,
        };
        self.shared(name, SymbolData::Function { pure: true }, contents)
    }
}
