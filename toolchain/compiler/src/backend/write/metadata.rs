//! The metadata of a written module, with its alias scopes and branch weights.

use crosscl_simd::ir::Space;
use rustc_hash::FxHashMap;

use crate::llvm::debug::Printed;

/// Accesses to two of these never overlap.
const DISJOINT_SPACES: [Space; 4] = [Space::Private, Space::Global, Space::Constant, Space::Local];

/// Numbered metadata nodes.
#[derive(Default)]
pub struct Metadata {
    nodes: Vec<String>,
    numbers: FxHashMap<String, usize>,
    alias_attachments: FxHashMap<Space, String>,
    /// The compile units of the debugging information.
    pub units: Vec<String>,
}

impl Metadata {
    /// Starts with `notes`, which keep their numbers.
    pub fn new(notes: &Printed) -> Metadata {
        Metadata {
            nodes: notes.nodes.clone(),
            units: notes.units.iter().map(|it| format!("!{it}")).collect(),
            ..Metadata::default()
        }
    }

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

    /// Appends all nodes to the module's text, with `flags` as its module flags.
    pub fn finish(mut self, mut flags: Vec<&str>, out: &mut String) {
        if !self.units.is_empty() {
            put!(out, "!llvm.dbg.cu = !{{{}}}", self.units.join(", "));
            flags.push(r#"!{i32 2, !"Debug Info Version", i32 3}"#);
        }
        let flags: Vec<String> = flags.into_iter().map(|flag| self.node(flag)).collect();
        put!(out, "!llvm.module.flags = !{{{}}}", flags.join(", "));
        for (number, text) in self.nodes.iter().enumerate() {
            put!(out, "!{number} = {text}");
        }
    }
}
