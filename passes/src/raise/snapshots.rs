//! Lets a loop read from a copy what only its later steps overwrite.
//!
//! ```text
//! for i in 0..n                            old = a[1..n + 1]
//!   a[i] = a[i + 1] * x             =>     for i in 0..n
//!                                            a[i] = old[i] * x
//! ```

use super::affine::Affine;
use super::dependence::Relation;
use super::scan::{Access, Buffer, Cell, Place, Source};
use super::space::Space;

/// Copying more would cost as much as the lanes save.
const MOST_COPIES: usize = 2;

/// Redirects such loads of a single loop, and says whether there were any.
pub fn take(space: &mut Space, source: &mut Source) -> bool {
    let first = source.cells.len();
    for position in 0..source.accesses.len() {
        let load = &source.accesses[position];
        if load.writes || !load.place.moves_along(0) || !sees_only_old_values(space, source, load) {
            continue;
        }
        let is_its_copy = |cell: &Cell| cell.original.as_ref() == Some(&load.place);
        let cell = source.cells.iter().position(is_its_copy).unwrap_or(source.cells.len());
        if cell == source.cells.len() {
            let (loops, original) = (load.site.loops.clone(), Some(load.place.clone()));
            source.cells.push(Cell { model: load.value, loops, original });
        }
        let subscripts = Some(vec![Affine::along(0, 1.into())]);
        source.accesses[position].place = Place { buffer: Buffer::Cell(cell), subscripts };
    }
    (1..=MOST_COPIES).contains(&(source.cells.len() - first))
}

/// Whether later steps may overwrite what `load` reads, and nothing writes it before.
fn sees_only_old_values(space: &mut Space, source: &Source, load: &Access) -> bool {
    let later = Relation { same: &[], carrier: Some(0) };
    let at_once = Relation { same: &[0], carrier: None };
    let stores = || source.accesses.iter().filter(|store| store.writes && store.conflicts(load));
    let premises = space.premises.len();
    let is_overwritten = stores().any(|store| space.may_meet(&load.place, &store.place, later));
    space.premises.truncate(premises);
    let comes_first = |store: &Access| {
        space.may_meet(&store.place, &load.place, later)
            || store.site.position <= load.site.position
                && space.may_meet(&store.place, &load.place, at_once)
    };
    is_overwritten && !stores().any(comes_first)
}
