//! The metadata of a written module: alias scopes, branch weights and line tables.

use crosscl_simd::ir::Space;
use rustc_hash::FxHashMap;

use super::syntax::Quoted;
use crate::backend::program::Position;

/// Accesses to two of these never overlap.
const DISJOINT_SPACES: [Space; 4] = [Space::Private, Space::Global, Space::Constant, Space::Local];

/// Numbered metadata nodes.
#[derive(Default)]
pub struct Metadata {
    nodes: Vec<String>,
    numbers: FxHashMap<String, usize>,
    alias_attachments: FxHashMap<Space, String>,
    compile_unit: Option<String>,
}

impl Metadata {
    /// A reference to the node with this text.
    pub fn node(&mut self, text: impl Into<String>) -> String {
        let number = self.numbers.entry(text.into()).or_insert_with_key(|text| {
            self.nodes.push(text.clone());
            self.nodes.len() - 1
        });
        format!("!{number}")
    }

    /// What follows an access to `space`, to say that it touches no other space.
    pub fn aliasing(&mut self, space: Space) -> String {
        if space == Space::Generic {
            return String::new();
        }
        if let Some(attachment) = self.alias_attachments.get(&space) {
            return attachment.clone();
        }
        let domain = self.node(r#"!{!"address spaces"}"#);
        let mut scope = |space: Space| self.node(format!(r#"!{{!"{space:?}", {domain}}}"#));
        let own = scope(space);
        let others = DISJOINT_SPACES.into_iter().filter(|&other| other != space);
        let others = others.map(scope).collect::<Vec<_>>().join(", ");
        let [own, others] = [own, others].map(|list| self.node(format!("!{{{list}}}")));
        let attachment = format!(", !alias.scope {own}, !noalias {others}");
        self.alias_attachments.insert(space, attachment.clone());
        attachment
    }

    pub fn branch_weights(&mut self, expected: bool) -> String {
        let (taken, not_taken) = if expected { (2000, 1) } else { (1, 2000) };
        self.node(format!(
            r#"!{{!"branch_weights", i32 {taken}, i32 {not_taken}}}"#
        ))
    }

    fn file(&mut self, name: &str) -> String {
        let name = Quoted(name.as_bytes());
        self.node(format!(r#"!DIFile(filename: {name}, directory: "")"#))
    }

    /// The debug scope of a function whose code starts at `start`.
    pub fn subprogram(&mut self, name: &str, start: &Position, is_gpu: bool) -> String {
        let file = self.file(&start.file);
        // ptxas refuses DWARF sections in optimised code.
        let kind = if is_gpu {
            "DebugDirectivesOnly"
        } else {
            "LineTablesOnly"
        };
        let unit = self.compile_unit.take().unwrap_or_else(|| {
            self.node(format!(
                "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {file}, \
                 producer: \"crosscl\", isOptimized: true, emissionKind: {kind})"
            ))
        });
        let subprogram = self.node(format!(
            "distinct !DISubprogram(name: {}, file: {file}, line: {}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: {unit})",
            Quoted(name.as_bytes()),
            start.line,
        ));
        self.compile_unit = Some(unit);
        subprogram
    }

    pub fn location(&mut self, subprogram: &str, position: Option<&Position>) -> String {
        let Some(Position { file, line, column }) = position else {
            return self.node(format!("!DILocation(line: 0, scope: {subprogram})"));
        };
        let file = self.file(file);
        let scope = self.node(format!(
            "!DILexicalBlockFile(scope: {subprogram}, file: {file}, discriminator: 0)"
        ));
        self.node(format!(
            "!DILocation(line: {line}, column: {column}, scope: {scope})"
        ))
    }

    /// Appends all nodes to the module's text, with `flags` as its module flags.
    pub fn finish(mut self, mut flags: Vec<&str>, out: &mut String) {
        if let Some(unit) = &self.compile_unit {
            put!(out, "!llvm.dbg.cu = !{{{unit}}}");
            flags.push(r#"!{i32 2, !"Debug Info Version", i32 3}"#);
        }
        let flags: Vec<String> = flags.into_iter().map(|flag| self.node(flag)).collect();
        put!(out, "!llvm.module.flags = !{{{}}}", flags.join(", "));
        for (number, text) in self.nodes.iter().enumerate() {
            put!(out, "!{number} = {text}");
        }
    }
}
