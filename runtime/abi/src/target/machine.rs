//! What a device can run, and the choice of a target for it.

use serde::{Deserialize, Serialize};

use super::{Architecture, FloatAbi, Target, features};

/// What probing a device found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub architecture: Architecture,
    /// The ABI of the process that loads the code.
    pub float_abi: FloatAbi,
    /// Names from [`features`].
    pub features: Vec<String>,
}

impl Machine {
    /// The least machine that runs a target.
    pub fn least_for(target: &Target) -> Machine {
        Machine {
            architecture: target.architecture,
            float_abi: target.float_abi,
            features: target.requires.clone(),
        }
    }

    pub fn has(&self, feature: &str) -> bool {
        let mut present = self.features.iter();
        match features::numbered(feature) {
            Some((series, least)) => present
                .filter_map(|name| features::numbered(name))
                .any(|(other, number)| other == series && number >= least),
            None => present.any(|name| name == feature),
        }
    }

    /// Why this machine cannot run a target's code, or `None` if it can.
    pub fn refusal(&self, target: &Target) -> Option<String> {
        let name = &target.name;
        if (target.architecture, target.float_abi) != (self.architecture, self.float_abi) {
            let own = self.architecture.runtime_name(self.float_abi);
            return Some(format!(
                "target {name} is for {}, and this device is {}",
                target.runtime_name().unwrap_or("an NVIDIA GPU"),
                own.unwrap_or("an NVIDIA GPU"),
            ));
        }
        let required = target.requires.iter().map(String::as_str);
        let missing: Vec<&str> = required.filter(|feature| !self.has(feature)).collect();
        if missing.is_empty() {
            return None;
        }
        Some(format!(
            "target {name} needs {}, which this device lacks",
            missing.join(", ")
        ))
    }

    pub fn runs(&self, target: &Target) -> bool {
        self.refusal(target).is_none()
    }

    /// Of the targets that this machine runs, the first with the highest priority.
    pub fn best<'a>(&self, targets: impl IntoIterator<Item = &'a Target>) -> Option<&'a Target> {
        targets
            .into_iter()
            .filter(|target| self.runs(target))
            .min_by_key(|target| std::cmp::Reverse(target.priority))
    }
}
