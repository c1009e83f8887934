//! The syntax of `CROSSCL_DEVICES`: entries of the form `DRIVER[:OPTION=VALUE]...[:SUBJECT]`.

use std::str::FromStr;

use crosscl_core::build::VariantPolicy;
use crosscl_cpu::CpuOptions;

#[derive(Debug, PartialEq, Eq)]
pub enum Choice {
    Cpu(CpuOptions),
    Cuda(CpuOptions),
    /// The options always name a target.
    Emulated(CpuOptions),
    Remote(CpuOptions, String),
}

/// Splits a list at its commas, except for those in quotes, which belong to a command.
pub fn entries(list: &str) -> impl Iterator<Item = &str> {
    let mut open_quote = None;
    let is_separator = move |character| {
        match open_quote {
            Some(quote) if quote == character => open_quote = None,
            None if matches!(character, '"' | '\'') => open_quote = Some(character),
            _ => {}
        }
        character == ',' && open_quote.is_none()
    };
    let entries = list.split(is_separator).map(str::trim);
    entries.filter(|entry| !entry.is_empty())
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(entry: &str) -> Result<Choice, String> {
        let (driver, mut rest) = first_field(entry);
        let mut options = CpuOptions::default();
        while take_option(&mut rest, &mut options)? {}
        let choice = match driver {
            "cpu" => Choice::Cpu(options),
            "cuda" if options.threads.is_some() => return Err("a GPU has no threads option".into()),
            "cuda" => Choice::Cuda(options),
            "remote" if rest.is_empty() => {
                return Err("a command is missing, as in `remote:ssh board crosscl-agent`".into());
            }
            "remote" => return Ok(Choice::Remote(options, rest.to_owned())),
            "emulated" if rest.is_empty() => {
                return Err("a target is missing, as in `emulated:cortex-a9`".into());
            }
            "emulated" => {
                let target;
                (target, rest) = first_field(rest);
                while take_option(&mut rest, &mut options)? {}
                options.target = Some(target.to_owned());
                Choice::Emulated(options)
            }
            _ => {
                return Err(format!(
                    "there is no driver `{driver}`; there are cpu, cuda, emulated and remote"
                ));
            }
        };
        match rest {
            "" => Ok(choice),
            _ => Err(format!(
                "`{rest}` is not an option; there are threads=N, target=T and variants=POLICY"
            )),
        }
    }
}

fn first_field(text: &str) -> (&str, &str) {
    text.split_once(':').unwrap_or((text, ""))
}

/// Moves an option from the front of `text` into `options`, if there is one.
fn take_option(text: &mut &str, options: &mut CpuOptions) -> Result<bool, String> {
    let (field, rest) = first_field(text);
    match field.split_once('=') {
        Some(("threads", value)) => options.threads = Some(threads(value)?),
        Some(("target", value)) => options.target = Some(value.to_owned()),
        Some(("variants", value)) => options.variants = VariantPolicy::from_str(value)?,
        _ => return Ok(false),
    }
    *text = rest;
    Ok(true)
}

fn threads(text: &str) -> Result<u32, String> {
    const MOST: u32 = CpuOptions::MAX_THREADS;
    let threads = text.parse().ok().filter(|count| (1..=MOST).contains(count));
    threads.ok_or_else(|| format!("threads may be from 1 to {MOST}, not `{text}`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_split_outside_quotes() {
        let found: Vec<_> = entries(" cpu,,remote:qemu -cpu 'a9,neon=off' agent , cpu").collect();
        assert_eq!(
            found,
            ["cpu", "remote:qemu -cpu 'a9,neon=off' agent", "cpu"]
        );
    }

    #[test]
    fn options_are_read() {
        let options = || CpuOptions {
            threads: Some(3),
            target: Some("t".to_owned()),
            variants: VariantPolicy::Eager,
        };
        let check = |entry: &str, expected| assert_eq!(entry.parse(), Ok(expected));
        check("cpu", Choice::Cpu(CpuOptions::default()));
        check(
            "cpu:threads=3:target=t:variants=eager",
            Choice::Cpu(options()),
        );
        check(
            "emulated:threads=3:t:variants=eager",
            Choice::Emulated(options()),
        );
        check(
            "remote:target=t:variants=eager:threads=3:ssh -o A=b ::1 agent",
            Choice::Remote(options(), "ssh -o A=b ::1 agent".to_owned()),
        );
    }

    #[test]
    fn mistakes_are_named() {
        let check = |entry: &str, expected: &str| {
            let message = entry.parse::<Choice>().unwrap_err();
            assert!(message.contains(expected), "{message}");
        };
        check("gpu", "no driver `gpu`");
        check("cpu:thread=2", "`thread=2` is not an option");
        check("cpu:threads=0", "from 1 to 1024, not `0`");
        check("cpu:variants=yes", "not `yes`");
        check("emulated", "a target is missing");
        check("remote:", "a command is missing");
    }
}
