//! End-to-end tests, one module per topic. The `crosscl_tests` crate explains the harness.

mod api;
mod builtins;
mod clinfo;
mod compiler_commands;
mod demo;
mod drivers;
mod faults;
mod features;
mod gpu;
mod harness;
mod lowering;
mod memory;
mod packaging;
mod piglit;
mod printf;
mod ptx;
mod spirv;
mod vectoriser;

#[test]
#[ignore = "not a test: the harness starts its child processes here"]
fn child_process() {
    crosscl_tests::child::serve();
}
