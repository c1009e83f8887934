//! Writes line tables, and the scopes and variables of a program that is built for a debugger.
//!
//! Each written function gets a subprogram of its own. The source's functions count as inlined into it,
//! so a breakpoint on a kernel stops for each work-item, not for each call of the entry point.

use crosscl_simd::ir::Location;

use super::ModuleWriter;
use super::syntax::Quoted;
use crate::backend::program::Scope;

impl ModuleWriter<'_> {
    fn file(&mut self, name: &str) -> String {
        let name = Quoted(name.as_bytes());
        (self.metadata).node(format!(r#"!DIFile(filename: {name}, directory: "")"#))
    }

    /// The scope of a function whose code starts at `start`.
    pub fn subprogram(&mut self, name: &str, start: Location) -> String {
        let start = &self.program.positions[start];
        let (file, line) = match &start.scope {
            Scope::File(name) => (self.file(name), start.line),
            Scope::Source { .. } => (self.file("<work-group>"), 1),
        };
        if self.metadata.units.is_empty() {
            // ptxas refuses DWARF sections in optimised code.
            let kind = match self.processor.is_gpu() {
                true => "DebugDirectivesOnly",
                false => "LineTablesOnly",
            };
            let unit = self.metadata.node(format!(
                "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {file}, \
                 producer: \"crosscl\", isOptimized: true, emissionKind: {kind})"
            ));
            self.metadata.units.push(unit);
        }
        self.metadata.node(format!(
            "distinct !DISubprogram(name: {}, file: {file}, line: {line}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: {})",
            Quoted(name.as_bytes()),
            self.metadata.units[0],
        ))
    }

    pub fn location(&mut self, subprogram: &str, location: Option<Location>) -> String {
        let text = self.location_text(subprogram, location);
        self.metadata.node(text)
    }

    fn location_text(&mut self, subprogram: &str, location: Option<Location>) -> String {
        let Some(position) = location.map(|it| &self.program.positions[it]) else {
            return format!("!DILocation(line: 0, scope: {subprogram})");
        };
        let scope = match position.scope {
            Scope::File(ref name) => {
                let file = self.file(name);
                self.metadata.node(format!(
                    "!DILexicalBlockFile(scope: {subprogram}, file: {file}, discriminator: 0)"
                ))
            }
            Scope::Source { note, caller } => {
                let caller = match caller {
                    // Two calls from one macro have one position, so a comment keeps them apart.
                    Some((caller, call)) => {
                        let text = self.location_text(subprogram, Some(caller));
                        format!("distinct {text} ; {call}")
                    }
                    None => format!("!DILocation(line: 1, scope: {subprogram})"),
                };
                let caller = self.metadata.node(caller);
                format!("{}, inlinedAt: {caller}", self.note(note))
            }
        };
        let (line, column) = (position.line, position.column);
        format!("!DILocation(line: {line}, column: {column}, scope: {scope})")
    }

    pub fn note(&self, index: usize) -> String {
        format!("!{}", self.program.notes.numbers[index])
    }
}
