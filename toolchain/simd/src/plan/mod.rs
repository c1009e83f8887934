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

use crosscl_abi::specialisation::Rivals;

pub use self::cost::UNKNOWN_TRIPS;
use self::forms::Form;
use self::search::{Choice, Search, Tiling};
use crate::cleanup::simplify;
use crate::group::{Piece, Region, split_at_barriers};
use crate::ir::Function;
use crate::prepare::{ItemMemory, place_private_variables, private_bytes};
use crate::tile::{Layout, Setting, Tile};
use crate::{Error, Options, check};

/// A later form must be this much faster than an earlier, plainer one.
const WORTHWHILE: f64 = 0.95;

/// An estimate may be wrong by this factor, since it knows nothing of the data.
const WITHIN_REACH: f64 = 2.5;

const MOST_OTHER_FORMS: usize = 2;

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

/// The plans that `options` ask for: the best, or its rivals.
pub fn choose(kernel: &Function, options: &Options) -> Result<Vec<Plan>, Error> {
    let log = RefCell::default();
    let forms = forms::candidates(kernel, options).into_iter();
    let mut drafts = forms
        .map(|form| Draft::new(form, None, &log))
        .collect::<Result<Vec<_>, _>>()?;
    let is_better =
        |best: usize, other: usize| drafts[other].time() < drafts[best].time() * WORTHWHILE;
    let best = (0..drafts.len()).fold(
        0,
        |best, other| if is_better(best, other) { other } else { best },
    );
    let best = drafts.remove(best);

    drafts.retain(|other| other.time() < best.time() * WITHIN_REACH);
    drafts.sort_by(|left, right| left.time().total_cmp(&right.time()));
    let near = drafts
        .iter()
        .position(|other| other.is_scalar() != best.is_scalar());
    let near = near.map(|index| drafts.remove(index));
    let mut chosen = Vec::new();
    match options.assumes.rivals {
        Rivals::None => chosen.push(best),
        Rivals::Near => chosen.extend([best].into_iter().chain(near)),
        Rivals::Others => {
            chosen.extend(drafts.into_iter().take(MOST_OTHER_FORMS));
            chosen.extend(best.retiled(&log)?);
            if chosen.is_empty() {
                chosen.push(best);
            }
        }
    }
    chosen
        .into_iter()
        .map(|draft| draft.snug(&log)?.finish(log.take()))
        .collect()
}

impl Draft {
    /// `tiles`, if given, are those of the regions.
    fn new(form: Form, tiles: Option<&[Tile]>, log: &RefCell<String>) -> Result<Draft, Error> {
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
            let tiling = match tiles {
                Some(tiles) => Tiling::Given(tiles[chosen.len()]),
                None => Tiling::Searched {
                    share: region.weight / heaviest,
                },
            };
            *log.borrow_mut() += &format!("  region {}, weight {}\n", chosen.len(), region.weight);
            let choice = Search::run(&region.function, &setting, memory, tiling, log)?;
            chosen.push((region, choice));
        }
        Ok(Draft {
            form,
            regions: chosen,
            state_bytes,
            memory,
        })
    }

    fn tiles(&self) -> Vec<Tile> {
        self.regions.iter().map(|(_, choice)| choice.tile).collect()
    }

    fn is_scalar(&self) -> bool {
        self.form.widest == 1
    }

    /// The same form with wider, narrower and taller tiles in its most frequent regions.
    fn retiled(&self, log: &RefCell<String>) -> Result<Vec<Draft>, Error> {
        let changes: [fn(Tile) -> Tile; 4] = [
            |tile| Tile {
                columns: 2 * tile.columns,
                ..tile
            },
            |tile| Tile {
                columns: 4 * tile.columns,
                ..tile
            },
            |tile| Tile {
                columns: tile.columns.div_ceil(2),
                ..tile
            },
            |tile| Tile {
                rows: 2 * tile.rows,
                ..tile
            },
        ];
        let setting = self.form.setting(self.regions.len() > 1);
        let least_time = self.time() / (2 * self.regions.len()) as f64;
        let mut drafts = Vec::new();
        for change in changes {
            let tiles = self.regions.iter().map(|(region, choice)| {
                let matters =
                    choice.tile != Tile::SCALAR && region.weight * choice.time >= least_time;
                let changed = change(choice.tile);
                if matters && search::allows(&choice.region, &setting, changed, 2) {
                    changed
                } else {
                    choice.tile
                }
            });
            let tiles: Vec<Tile> = tiles.collect();
            if tiles != self.tiles() {
                drafts.push(Draft::new(self.form.clone(), Some(&tiles), log)?);
            }
        }
        Ok(drafts)
    }

    /// Private arrays are densest, and so stay in the cache best, if a tile fills their block.
    fn snug(self, log: &RefCell<String>) -> Result<Draft, Error> {
        match self.tiles()[..] {
            [tile] if tile.width() < self.form.widest && private_bytes(&self.form.kernel) > 0 => {
                let form = Form {
                    lanes: tile.lanes,
                    widest: tile.width(),
                    ..self.form
                };
                Draft::new(form, Some(&[tile]), log)
            }
            _ => Ok(self),
        }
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
