//! OpenCL's build options, on a command line.

use anyhow::Result;
use crosscl_abi::options::{self, BuildOptions, Phase};

#[derive(clap::Args)]
#[command(next_help_heading = "Build options")]
pub struct BuildArguments {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,

    /// Undefine a macro, after every -D
    #[arg(short = 'U', value_name = "NAME")]
    undefines: Vec<String>,

    /// Look for #include files in a folder
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<String>,

    /// Any of OpenCL's -cl-* options, such as -cl-std=CL3.0
    // To clap, `-cl-std=CL3.0` is the option `-c` with the value `l-std=CL3.0`.
    #[arg(short = 'c', value_name = "l-OPTION")]
    opencl: Vec<String>,

    /// A warning option, such as -Werror
    #[arg(short = 'W', value_name = "WARNING")]
    warnings: Vec<String>,

    /// Give no warnings
    #[arg(short = 'w')]
    quiet: bool,

    /// Build for a debugger
    #[arg(short = 'g')]
    debug: bool,

    /// An option string, as clBuildProgram takes it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Vec<String>,
}

impl BuildArguments {
    /// The option string that these arguments stand for, checked.
    pub fn text(&self) -> Result<String> {
        let valued = [
            ("-D", &self.defines),
            ("-U", &self.undefines),
            ("-I", &self.include_folders),
            ("-c", &self.opencl),
            ("-W", &self.warnings),
        ];
        let mut words = Vec::new();
        for (option, values) in valued {
            for value in values {
                anyhow::ensure!(!value.is_empty(), "`{option}` needs a value");
                words.push(format!("{option}{value}"));
            }
        }
        words.extend(self.quiet.then(|| "-w".into()));
        words.extend(self.debug.then(|| "-g".into()));
        let text = [&[options::join(words)], &self.options[..]]
            .concat()
            .join(" ");
        BuildOptions::parse_for(&text, Phase::Compile)?;
        Ok(text)
    }
}
