//! The environment that a test gives to the runtime and to the `crosscl` command.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::child::{self, Failure, Finished};
use crate::{Device, product};

/// Settings for child processes, and a scratch folder that holds their cache.
///
/// Children of one `Setup` share the cache, and start in the scratch folder. They see no `CROSSCL_*`
/// setting of the user's, and no OpenCL implementation but the one under test.
pub struct Setup {
    folder: TempDir,
    variables: Vec<(OsString, OsString)>,
    limit: Duration,
}

impl Default for Setup {
    fn default() -> Self {
        Self::new()
    }
}

impl Setup {
    /// The CPU device alone, with an empty cache.
    pub fn new() -> Self {
        let setup = Self {
            folder: tempfile::tempdir().expect("a temporary folder can be made"),
            variables: Vec::new(),
            limit: Duration::from_secs(300),
        };
        let cache = setup.cache();
        setup.devices("cpu").env("CROSSCL_CACHE_DIR", cache)
    }

    /// Sets `CROSSCL_DEVICES`.
    #[must_use]
    pub fn devices(self, devices: &str) -> Self {
        self.env("CROSSCL_DEVICES", devices)
    }

    /// Sets a variable, replacing any earlier value.
    #[must_use]
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// Sets how long a child may run before it counts as hung.
    #[must_use]
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.limit = limit;
        self
    }

    /// The scratch folder, which is removed with this value.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The value of `CROSSCL_CACHE_DIR`.
    pub fn cache(&self) -> PathBuf {
        self.folder().join("cache")
    }

    /// Writes a file under the scratch folder, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        let parent = path.parent().expect("the file is in a folder");
        fs::create_dir_all(parent).expect("the scratch folder is writable");
        fs::write(&path, contents).expect("the scratch folder is writable");
        path
    }

    /// A command that runs the OpenCL application `program` with these settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.apply(with_library(Command::new(program)))
    }

    /// A command that runs `crosscl` with these settings.
    pub fn crosscl(&self) -> Command {
        self.apply(Command::new(product::cli()))
    }

    /// Runs `body`, which captures nothing, in a child process, and panics if the child fails.
    #[track_caller]
    pub fn run(&self, body: impl Fn() + Copy) -> Finished<()> {
        self.call(&(), move |()| body())
    }

    /// Calls `function(argument)` in a child process, and panics if the child fails.
    #[track_caller]
    pub fn call<A, R>(&self, argument: &A, function: impl Fn(A) -> R + Copy) -> Finished<R>
    where
        A: Serialize + DeserializeOwned,
        R: Serialize + DeserializeOwned,
    {
        match self.try_call(argument, function) {
            Ok(finished) => finished,
            Err(failure) => panic!("{failure}\nsettings: {:?}", self.variables),
        }
    }

    /// Calls `function(argument)` in a child process.
    pub fn try_call<A, R>(
        &self,
        argument: &A,
        function: impl Fn(A) -> R + Copy,
    ) -> Result<Finished<R>, Failure>
    where
        A: Serialize + DeserializeOwned,
        R: Serialize + DeserializeOwned,
    {
        let command = self.apply(with_library(child::this_executable()));
        child::call(command, self.limit, argument, function)
    }

    fn apply(&self, mut command: Command) -> Command {
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CROSSCL_") && !text.starts_with("CROSSCL_TEST_") {
                command.env_remove(name);
            }
        }
        command.envs(self.variables.iter().cloned());
        command.current_dir(self.folder());
        command
    }
}

fn with_library(mut command: Command) -> Command {
    command.env("OCL_ICD_VENDORS", product::library());
    // Some ICD loaders put the libraries that this names first.
    command.env_remove("OCL_ICD_FILENAMES");
    command
}

/// Runs `body` on the CPU device, in a child process with default settings.
#[track_caller]
pub fn on_cpu(body: impl Fn(&Device) + Copy) {
    Setup::new().run(move || body(&Device::first()));
}
