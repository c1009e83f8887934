//! Checks the module after each stage, and keeps it for reading if `CROSSCL_KEEP_TEMPS` asks.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;

use inkwell::module::Module;

use crate::Error;

pub struct Temps {
    folder: Option<PathBuf>,
    count: Cell<u32>,
}

impl Temps {
    /// `folder` receives the files of one build.
    pub fn new(folder: Option<PathBuf>) -> Temps {
        Temps {
            folder,
            count: Cell::new(0),
        }
    }

    pub fn are_kept(&self) -> bool {
        self.folder.is_some()
    }

    pub fn stage(&self, name: &str, module: &Module) -> Result<(), Error> {
        if self.are_kept() {
            self.keep(
                &format!("{name}.ll"),
                &module.print_to_string().to_string_lossy(),
            )?;
        }
        if cfg!(debug_assertions) || self.are_kept() {
            let broken =
                |problem| Error::Internal(format!("the {name} module is malformed: {problem}"));
            module
                .verify()
                .map_err(|problem| broken(problem.to_string()))?;
        }
        Ok(())
    }

    /// Files are numbered, so that a listing shows them in the order of the stages.
    pub fn keep(&self, file_name: &str, text: &str) -> Result<(), Error> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        self.count.set(self.count.get() + 1);
        let path = folder.join(format!("{:02}-{file_name}", self.count.get()));
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        written.map_err(|cause| Error::Write { path, cause })
    }
}
