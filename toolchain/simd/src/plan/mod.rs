//! Decides how a kernel's work-items are laid over vectors, by trying several ways and estimating
//! the time of each.
//!
//! A [`Form`] holds for the whole kernel, because it fixes the layout of private memory. Within a form
//! each region gets the [`Tile`](crate::tile::Tile) that suits it.

mod cost;
mod forms;
mod search;
mod spills;
mod timing;

use std::cell::RefCell;

pub use self::cost::UNKNOWN_TRIPS;
use self::forms::Form;
use self::search::{Choice, Search};
use crate::cleanup::simplify;
use crate::group::{Piece, Region, split_at_barriers};
use crate::ir::Function;
use crate::prepare::{ItemMemory, place_private_variables, private_bytes};
use crate::tile::{Layout, Setting};
use crate::{Error, Options, check};

/// A later form must be this much faster than an earlier, plainer one.
const WORTHWHILE: f64 = 0.95;

pub struct Plan {
    pub pieces: Vec<Piece>,
    pub state_bytes: u64,
    pub memory: ItemMemory,
    pub layout: Layout,
    /// They have no local size if the code ignores groups.
    pub options: Options,
    pub ignores_groups: bool,
    /// Why some region has a single lane.
    pub why_scalar: Option<&'static str>,
    /// What was tried, and its estimated time.
    pub log: String,
}

/// A form, with a tile chosen for each region.
struct Draft {
    form: Form,
    regions: Vec<(Region, Choice)>,
    state_bytes: u64,
    memory: ItemMemory,
}

pub fn choose(kernel: &Function, options: &Options) -> Result<Plan, Error> {
    let mut best: Option<Draft> = None;
    let log = RefCell::default();
    for form in forms::candidates(kernel, options) {
        if let Ok(x) = std::env::var("XFORM")
            && options.effort == crate::Effort::Thorough
            && !(form.name.contains(&x) && best.is_none() || form.widest == 1 && best.is_none())
        {
            continue;
        } //XX
        let draft = Draft::new(form, &log)?;
        if best
            .as_ref()
            .is_none_or(|best| draft.time() < best.time() * WORTHWHILE)
        {
            best = Some(draft);
        }
    }
    let mut best = best.expect("a kernel has at least one form");
    // Private arrays are densest, and so stay in the cache best, if a tile fills their block.
    if let [(_, choice)] = &best.regions[..]
        && choice.tile.width() < best.form.widest
        && private_bytes(kernel) > 0
    {
        let (lanes, widest) = (choice.tile.lanes, choice.tile.width());
        best = Draft::new(
            Form {
                lanes,
                widest,
                ..best.form
            },
            &log,
        )?;
    }
    best.finish(log.into_inner())
}

impl Draft {
    fn new(form: Form, log: &RefCell<String>) -> Result<Draft, Error> {
        let mut kernel = form.kernel.clone();
        simplify(&mut kernel);
        check("form", &kernel)?;
        let mut memory = ItemMemory::new(form.widest);
        place_private_variables(&mut kernel, &mut memory);
        let (regions, state_bytes) = split_at_barriers(kernel, &mut memory);
        let setting = form.setting(regions.len() > 1);
        let heaviest = regions
            .iter()
            .map(|region| region.weight)
            .fold(0.0, f64::max);
        let mut chosen = Vec::new();
        *log.borrow_mut() += &format!("{}, {:?}\n", form.name, form.layout);
        for region in regions {
            check("regions", &region.function)?;
            let share = region.weight / heaviest;
            *log.borrow_mut() += &format!("  region {}, weight {}\n", chosen.len(), region.weight);
            let choice = Search::run(&region.function, &setting, memory, share, log)?;
            chosen.push((region, choice));
        }
        Ok(Draft {
            form,
            regions: chosen,
            state_bytes,
            memory,
        })
    }

    /// The estimated cycles for each work-item.
    fn time(&self) -> f64 {
        let times = self
            .regions
            .iter()
            .map(|(region, choice)| region.weight * choice.time);
        times.sum()
    }

    fn finish(self, log: String) -> Result<Plan, Error> {
        let setting: Setting = self.form.setting(self.regions.len() > 1);
        let mut why_scalar = self.form.why_scalar;
        let mut pieces = Vec::new();
        for (region, choice) in self.regions {
            why_scalar = why_scalar.or(choice.why_scalar);
            let bodies = setting.bodies(choice.region, choice.tile, choice.wide)?;
            pieces.push(Piece { region, bodies });
        }
        Ok(Plan {
            pieces,
            state_bytes: self.state_bytes,
            memory: self.memory,
            layout: self.form.layout,
            ignores_groups: self.form.ignores_groups,
            options: self.form.options,
            why_scalar,
            log,
        })
    }
}
