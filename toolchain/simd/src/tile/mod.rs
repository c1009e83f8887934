//! Prepares a region to run on a *tile* of work-items at once.
//!
//! The result, a *body*, is still written for one work-item, but all its branches are uniform and its
//! effects carry masks, so that widening it is mechanical.

mod address;
mod counters;
mod linearise;
mod prefetch;
mod speculate;
mod twin;
mod unroll;

pub use counters::count_from_zero;
pub use unroll::unroll_walks;

use crate::analysis::{Axes, Divergence, Shape, Shapes, Slopes, row_slopes};
use crate::cleanup::{remove_dead_code, simplify};
use crate::ir::{Function, Op, Pseudo, Query};
use crate::{Effort, Error, Options, check};

/// The dimensions of the index space that lanes and rows run along.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub lanes: u8,
    pub rows: u8,
}

impl Layout {
    /// The dimension of lanes, that of rows, and the third.
    pub fn dimensions(self) -> [usize; 3] {
        [self.lanes, self.rows, 3 - self.lanes - self.rows].map(usize::from)
    }
}

/// Rows of `columns` vectors, each of `lanes` work-items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tile {
    pub lanes: u16,
    pub columns: u16,
    pub rows: u16,
    /// The rows whose vectors share a register, where groups are narrower than one.
    pub joined: u16,
}

impl Tile {
    pub const SCALAR: Tile = Tile::vector(1);

    pub const fn vector(lanes: u16) -> Tile {
        Tile {
            lanes,
            columns: 1,
            rows: 1,
            joined: 1,
        }
    }

    /// The work-items in a row.
    pub fn width(self) -> u16 {
        self.lanes * self.columns
    }

    fn axes(self, layout: Layout) -> Axes {
        Axes::Tile {
            lanes: (self.width() > 1).then_some(layout.lanes),
            rows: (self.rows > 1).then_some(layout.rows),
        }
    }
}

pub struct Body {
    pub function: Function,
    pub shapes: Shapes,
    pub row_slopes: Slopes,
    pub tile: Tile,
}

pub enum Bodies {
    /// The region does the same for every work-item, so it runs once for the group.
    Once(Body),
    Tiled {
        /// It runs whole tiles only, and may give up on one before it has had any effect.
        wide: Option<Body>,
        /// It runs one vector, and always finishes. It is absent if nothing is left for it.
        narrow: Option<Body>,
    },
}

impl Bodies {
    /// The tile that most work-items run in, unless the region runs once.
    pub fn tile(&self) -> Option<Tile> {
        match self {
            Bodies::Once(_) => None,
            Bodies::Tiled { wide, narrow } => wide.as_ref().or(narrow.as_ref()).map(|b| b.tile),
        }
    }
}

/// What holds for all regions of a kernel.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub options: &'a Options,
    pub layout: Layout,
    /// The lanes of a vectorised region.
    pub lanes: u16,
    /// The greatest width of a tile.
    pub widest: u16,
    /// The work-items that would fill a register.
    pub full_lanes: u16,
    pub has_barriers: bool,
}

/// Which tiles a body is for.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    /// Whole tiles, unless it gives up.
    Common,
    Whole,
    /// Tiles of which only the first lanes exist.
    Partial,
}

impl Setting<'_> {
    /// The body for whole tiles, which may give up. Unless the tile is a single work-item, the region
    /// must have one return and normalised loops.
    pub fn wide_body(&self, region: &Function, tile: Tile) -> Result<Body, Error> {
        self.body(region.clone(), tile, Duty::Common)
    }

    /// Adds what it takes to run the work-items that `wide` does not.
    pub fn bodies(
        &self,
        region: Function,
        tile: Tile,
        wide: Option<Body>,
    ) -> Result<Bodies, Error> {
        if is_same_for_all(&region) {
            return Ok(Bodies::Once(self.body(
                region,
                Tile::SCALAR,
                Duty::Whole,
            )?));
        }
        let assumes = &self.options.assumes;
        let divides = |tile: Tile| {
            let [width, height, _] = self.layout.dimensions();
            let fits = |size: [u32; 3]| {
                size[width].is_multiple_of(tile.width().into())
                    && size[height].is_multiple_of(tile.rows.into())
            };
            tile == Tile::SCALAR || (assumes.small && assumes.local_size.is_some_and(fits))
        };
        let gives_up = |body: &Body| {
            body.function
                .instructions()
                .any(|v| is_expect(&body.function, v))
        };
        let is_covered = wide
            .as_ref()
            .is_some_and(|wide| divides(tile) && !gives_up(wide));
        let vector = Tile::vector(tile.lanes);
        let duty = if divides(vector) {
            Duty::Whole
        } else {
            Duty::Partial
        };
        let narrow = (!is_covered)
            .then(|| self.body(region, vector, duty))
            .transpose()?;
        Ok(Bodies::Tiled { wide, narrow })
    }

    fn body(&self, region: Function, tile: Tile, duty: Duty) -> Result<Body, Error> {
        let axes = tile.axes(self.layout);
        let mut function = region.clone();
        if tile == Tile::SCALAR {
            linearise::mask_nothing(&mut function);
            let (shapes, row_slopes) = (Shapes::with_default(Shape::UNIFORM), Slopes::new());
            return Ok(Body {
                function,
                shapes,
                row_slopes,
                tile,
            });
        }

        address::regroup_addresses(&mut function, axes, self.options);
        remove_dead_code(&mut function);
        check("address", &function)?;
        speculate::speculate(&mut function, tile, self, duty == Duty::Common);
        check("speculate", &function)?;
        linearise::linearise(&mut function, axes, duty == Duty::Partial);
        check("linearise", &function)?;
        simplify(&mut function);
        if !speculate::gives_up_in_time(&function, self) {
            return self.body(region, tile, Duty::Whole);
        }
        let mut shapes = Divergence::new(&function, axes).shapes;
        if duty != Duty::Partial && self.options.effort == Effort::Thorough {
            prefetch::add_prefetches(&mut function, &mut shapes, tile, self);
        }
        Ok(Body {
            row_slopes: row_slopes(&function, &shapes, self.layout.rows),
            function,
            shapes,
            tile,
        })
    }
}

fn is_expect(function: &Function, value: crate::ir::Value) -> bool {
    *function.op(value) == Op::Pseudo(Pseudo::Expect)
}

/// Whether running the region once does all that running it for each work-item would.
pub fn is_same_for_all(region: &Function) -> bool {
    region.instructions().all(|value| match region.op(value) {
        Op::Query(Query::GlobalId | Query::LocalId, _)
        | Op::Pseudo(Pseudo::ItemBlock | Pseudo::Lane) => false,
        Op::Store(access) => access.is_plain(),
        op => !op.has_effect(),
    })
}
