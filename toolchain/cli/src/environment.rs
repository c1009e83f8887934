//! What the commands take from their surroundings.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use crosscl_abi::layout::{LIBRARIES, Layout};
use crosscl_abi::target::{Catalogue, Target};
use crosscl_compiler::Compiler;
use crosscl_core::settings::Settings;
use rustix::fs::{Access, access};

use crate::target_check;

pub struct Environment {
    pub catalogue: Catalogue,
    pub layout: Layout,
    settings: Settings,
}

impl Environment {
    pub fn read() -> Result<Environment> {
        let settings = Settings::from_environment();
        let layout = settings.layout.clone();
        Ok(Environment {
            catalogue: settings.catalogue(),
            layout: layout.context("cannot tell where crosscl is installed")?,
            settings,
        })
    }

    /// Loads and checks the value of a `--target` option.
    pub fn target(&self, name_or_path: &str) -> Result<Target> {
        let definition = self.catalogue.define(name_or_path)?;
        // A test checks the built-in targets, so that using one need not.
        if !definition.is_built_in() {
            target_check::check(&definition)?;
        }
        Ok(definition.target)
    }

    /// Loads several targets, each once.
    pub fn targets(&self, names_or_paths: &[String]) -> Result<Vec<Target>> {
        let mut targets: Vec<Target> = Vec::new();
        for name_or_path in names_or_paths {
            let target = self.target(name_or_path)?;
            match targets.iter().find(|other| other.name == target.name) {
                Some(other) => ensure!(
                    *other == target,
                    "two different targets are called {}",
                    target.name
                ),
                None => targets.push(target),
            }
        }
        Ok(targets)
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new(crosscl_compiler::Settings {
            installed_libraries: Some(self.layout.prefix.join(LIBRARIES)),
            cache: self.library_cache(),
            keep_temps: self.settings.keep_temps.clone(),
        })
    }

    /// Where to put builtin libraries so that the compiler finds them.
    pub fn writable_library_folder(&self) -> PathBuf {
        let installed = self.layout.prefix.join(LIBRARIES);
        if fs::create_dir_all(&installed).is_ok() && access(&installed, Access::WRITE_OK).is_ok() {
            return installed;
        }
        self.library_cache().unwrap_or(installed)
    }

    /// Libraries become kernel code, so a folder that another user could write is not used.
    fn library_cache(&self) -> Option<PathBuf> {
        let folder = self.settings.cache_dir.as_ref()?.join("library");
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&folder)
            .ok()?;
        let metadata = fs::symlink_metadata(&folder).ok()?;
        let is_private =
            metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0;
        is_private.then_some(folder)
    }
}
