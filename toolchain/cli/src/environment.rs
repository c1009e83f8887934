//! What the commands take from their surroundings.

use std::env;

use anyhow::{Context, Result};
use crosscl_abi::layout::Layout;
use crosscl_abi::target::{Catalogue, Target};

pub struct Environment {
    pub catalogue: Catalogue,
    pub layout: Layout,
}

impl Environment {
    pub fn read() -> Result<Environment> {
        let target_path = env::var_os("CROSSCL_TARGET_PATH").unwrap_or_default();
        let program = env::current_exe().context("cannot tell where crosscl is installed")?;
        Ok(Environment {
            catalogue: Catalogue::new(env::split_paths(&target_path)),
            layout: Layout::containing(&program),
        })
    }

    /// Loads and checks the value of a `--target` option.
    pub fn target(&self, name_or_path: &str) -> Result<Target> {
        Ok(self.catalogue.load(name_or_path)?)
    }
}
