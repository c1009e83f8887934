//! What inkwell lacks for reading and editing IR.
//!
//! Passes handle values of every type alike, and inkwell's typed handles panic on types that they do
//! not know, such as that of `event_t`. So [`Node`] and [`NodeType`] are untyped.

mod builder;
pub mod debug;
mod edit;
pub mod module;
mod node;
mod pointers;
mod types;

pub use builder::Builder;
pub use node::Node;
pub use types::{CONSTANT, GENERIC, GLOBAL, LOCAL, Layout, NodeType, PRIVATE, Shape};

use std::ffi::CString;
use std::sync::Once;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::AsContextRef;
use inkwell::module::Module;
use inkwell::targets::{InitializationConfig, Target};
use inkwell::values::{FunctionValue, GlobalValue};
use llvm_sys::core::{LLVMCreateConstantRangeAttribute, LLVMGetVersion};

/// Registers the architectures that a target file can name.
pub fn initialise_targets() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let everything = InitializationConfig::default();
        Target::initialize_x86(&everything);
        Target::initialize_arm(&everything);
        Target::initialize_aarch64(&everything);
        Target::initialize_riscv(&everything);
        Target::initialize_nvptx(&everything);
    });
}

/// The version of the LLVM that this process has loaded.
pub fn version() -> String {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: The three pointers are to live integers.
    unsafe { LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    format!("{major}.{minor}.{patch}")
}

/// The text up to its first NUL, which is all that C would see.
pub fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

pub fn name(function: FunctionValue) -> String {
    function.get_name().to_string_lossy().into_owned()
}

pub fn is_defined(function: FunctionValue) -> bool {
    !function.as_global_value().is_declaration()
}

/// The functions that a module declares and does not define.
pub fn declarations<'c>(module: &Module<'c>) -> Vec<FunctionValue<'c>> {
    module
        .get_functions()
        .filter(|&function| !is_defined(function))
        .collect()
}

/// The functions and variables that a module defines, apart from LLVM's own lists.
pub fn definitions<'c>(module: &Module<'c>) -> impl Iterator<Item = GlobalValue<'c>> {
    let functions = module
        .get_functions()
        .map(|function| function.as_global_value());
    let globals = functions.chain(module.get_globals());
    globals.filter(|global| {
        !global.is_declaration() && !global.get_name().to_bytes().starts_with(b"llvm.")
    })
}

/// A function's instructions, collected so that the caller may edit them.
pub fn instructions<'c>(function: FunctionValue<'c>) -> Vec<Node<'c>> {
    let blocks = function.get_basic_block_iter();
    blocks
        .flat_map(|block| block.get_instructions())
        .map(Node::of)
        .collect()
}

/// The calls of a function.
pub fn calls<'c>(function: FunctionValue<'c>) -> Vec<Node<'c>> {
    let mut users = Node::of(function).users();
    users.retain(|user| user.callee() == Some(function));
    users
}

pub fn attribute(function: FunctionValue, place: AttributeLoc, name: &str) -> Option<Attribute> {
    function.get_enum_attribute(place, Attribute::get_named_enum_kind_id(name))
}

pub fn add_attribute(function: FunctionValue, place: AttributeLoc, name: &str, value: u64) {
    let context = function.get_type().get_context();
    let kind = Attribute::get_named_enum_kind_id(name);
    function.add_attribute(place, context.create_enum_attribute(kind, value));
}

pub fn remove_attribute(function: FunctionValue, place: AttributeLoc, name: &str) {
    function.remove_enum_attribute(place, Attribute::get_named_enum_kind_id(name));
}

/// Promises that an integer function's result lies in `range`.
pub fn set_result_range(function: FunctionValue, range: std::ops::Range<u64>) {
    let context = function.get_type().get_context();
    let bits = Node::of(function).result_type().bits();
    let kind = Attribute::get_named_enum_kind_id("range");
    assert!((1..=64).contains(&bits));
    // SAFETY: Each bound is one word, which holds at most 64 bits.
    let attribute = unsafe {
        let context = context.as_ctx_ref();
        Attribute::new(LLVMCreateConstantRangeAttribute(
            context,
            kind,
            bits,
            &range.start,
            &range.end,
        ))
    };
    function.add_attribute(AttributeLoc::Return, attribute);
}

/// The function of `module` that has the name of `definition`, declared if need be.
pub fn declare<'c>(module: &Module<'c>, definition: FunctionValue<'c>) -> FunctionValue<'c> {
    let name = name(definition);
    module.get_function(&name).unwrap_or_else(|| {
        let function = module.add_function(&name, definition.get_type(), None);
        function.set_call_conventions(definition.get_call_conventions());
        function
    })
}
