//! Nests that can be raised but for one twist, which chance alone would seldom arrange. Each is
//! drawn on either side of the line.

use super::nests::Writer;
use super::places::{Array, Place, SIDE, Subscript, Variable};

pub const ALL: [fn(&mut Writer); 15] = [
    recurrence,
    recurrence,
    recurrence_and_reader,
    shifted_update,
    shifted_update,
    flat_rows,
    flat_rows,
    planes_chosen_at_run_time,
    value_held_over_a_store,
    sum_through_two_loops,
    past_the_end,
    empty_sibling,
    two_stores_in_a_branch,
    triangle,
    overlapping_rows,
];

/// A place whose subscripts are each given as their slopes and then their offset.
fn at(array: &Array, subscripts: &[&[i64]]) -> Place {
    let subscript = |numbers: &&[i64]| {
        let (&offset, slopes) = numbers.split_last().unwrap();
        Subscript { slopes: slopes.into(), offset }
    };
    Place { array: array.clone(), subscripts: subscripts.iter().map(subscript).collect() }
}

impl Writer<'_> {
    fn repeat(&mut self, steps: i64, body: impl FnOnce(&mut Self)) {
        let [lower, step] = [0, 1].map(|number| self.constant(number));
        let upper = if steps < 1 { self.parameter(steps) } else { self.index(steps) };
        let name = self.name();
        self.line(format!("scf.for {name} = {lower} to {upper} step {step} {{"));
        self.within(Variable { name, least: 0, most: (steps - 1).max(0) }, body);
    }

    fn within(&mut self, variable: Variable, body: impl FnOnce(&mut Self)) {
        self.scoped(|writer| {
            writer.variables.push(variable);
            body(writer);
        });
        self.line("}");
    }

    /// Enough for a loop to be raised.
    fn steps(&mut self) -> i64 {
        self.dice.integer(12..=20)
    }

    fn update(&mut self, place: &Place, from: &Place) {
        let (old, term) = (self.load(from), self.input());
        let new = self.combined(&old, &term);
        self.store(&new, place);
    }

    fn overwrite(&mut self, place: &Place) {
        let value = self.input();
        self.store(&value, place);
    }

    fn on_data(&mut self, body: impl FnOnce(&mut Self)) {
        let (a, b) = (self.input(), self.input());
        let condition = self.is_less(&a, &b);
        self.line(format!("scf.if {condition} {{"));
        body(self);
        self.line("}");
    }
}

/// A filled matrix whose elements depend on a neighbour in any direction.
fn recurrence(w: &mut Writer) {
    w.is_dynamic &= w.dice.flip();
    let matrix = w.argument(&[SIDE, SIDE]);
    w.fill(&matrix);
    let read = if w.dice.one_in(3) { w.perhaps(&matrix) } else { matrix.clone() };
    let [down, across] = [(); 2].map(|()| w.dice.pick(&[-2, -1, 0, 0, 1, 1]));
    let [rows, columns] = w.dice.pick(&[[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[1, 0], [1, 0]]]);
    let place = |array, down: i64, across: i64| {
        at(array, &[&[rows[0], rows[1], 2 + down], &[columns[0], columns[1], 2 + across]])
    };
    let (outer, inner) = (w.steps(), if w.dice.one_in(4) { -1_000_000 } else { w.steps() });
    w.repeat(outer, |w| {
        w.repeat(inner, |w| {
            let (written, read) = (place(&matrix, 0, 0), place(&read, down, across));
            match w.dice.below(5) {
                0 => w.on_data(|w| w.overwrite(&written)),
                1 => w.overwrite(&written),
                _ => w.update(&written, &read),
            }
        });
    });
}

/// A recurrence down each column, and a reader of what it left in this column or the one before.
fn recurrence_and_reader(w: &mut Writer) {
    let [matrix, copy] = [(); 2].map(|()| w.argument(&[SIDE, SIDE]));
    w.constants = vec![w.argument(&[])];
    let place = |array, row, column| at(array, &[&[0, 1, row], &[1, 0, column]]);
    let (columns, rows) = (w.steps(), w.steps());
    w.repeat(columns, |w| {
        w.repeat(rows, |w| {
            w.update(&place(&matrix, 1, 1), &place(&matrix, 0, 1));
            let read = place(&matrix, w.dice.pick(&[0, 2, 3]), w.dice.pick(&[0, 0, 1]));
            w.update(&place(&copy, 0, 0), &read);
        });
    });
}

/// Statements of one loop that read and write a vector a few elements apart.
fn shifted_update(w: &mut Writer) {
    w.is_dynamic &= w.dice.one_in(3);
    let (vector, steps) = (w.argument(&[4 * SIDE]), w.steps());
    let slope = w.dice.pick(&[1, 1, 1, 2, -1]);
    let distances = w.dice.pick(&[[0, 1, 1], [0, 1, 2], [0, steps - 1, steps]]);
    w.repeat(steps, |w| {
        for _ in 0..w.dice.pick(&[1, 2, 2, 2]) {
            let shifts = [(); 2].map(|()| w.dice.pick(&distances));
            let [written, read] = shifts.map(|shift| at(&vector, &[&[slope, SIDE + shift]]));
            w.update(&written, &read);
        }
    });
}

/// One or two passes over each row of a flat matrix, whose rows may overlap.
fn flat_rows(w: &mut Writer) {
    let (flat, rows, columns) = (w.argument(&[SIDE * SIDE]), w.steps(), w.steps());
    let length = columns + w.dice.pick(&[-5, -1, -1, 0, 1]);
    let place = at(&flat, &[&[length, 1, 0]]);
    if w.dice.flip() {
        // Down the columns, so that the lanes change the order.
        let place = at(&flat, &[&[1, length, 0]]);
        return w.repeat(columns, |w| w.repeat(rows, |w| w.update(&place, &place)));
    }
    let has_reader = !w.dice.one_in(3);
    let copy = at(&w.argument(&[SIDE, SIDE]), &[&[1, 0, 0], &[0, 1, 0]]);
    w.is_dynamic |= w.dice.flip();
    w.repeat(rows, |w| {
        if !has_reader {
            return w.repeat(columns, |w| w.update(&place, &place));
        }
        // The rows that are written do not overlap each other, but may reach into those that are read.
        w.repeat(length.min(columns), |w| w.overwrite(&place));
        w.repeat(columns, |w| w.update(&copy, &place));
    });
}

/// A store to one plane and then a load from another, which may be the same.
fn planes_chosen_at_run_time(w: &mut Writer) {
    let (planes, matrix) = (w.argument(&[2, SIDE, SIDE]), w.argument(&[SIDE, SIDE]));
    let [written, read] = [(); 2].map(|()| w.dice.integer(0..=1));
    let (written, rows, columns) = (w.parameter(written), w.steps(), w.steps());
    w.repeat(rows, |w| {
        w.repeat(columns, |w| {
            let value = w.input();
            let indices = format!("{written}, {}, {}", w.variables[0].name, w.variables[1].name);
            w.line(format!("memref.store {value}, {}[{indices}] : {}", planes.name, planes.ty));
            let read = at(&planes, &[&[0, 0, read], &[1, 0, 0], &[0, 1, 0]]);
            w.update(&at(&matrix, &[&[1, 0, 0], &[0, 1, 0]]), &read);
        });
    });
}

/// An inner loop uses a value that was loaded or stored above it, and that may have been overwritten.
fn value_held_over_a_store(w: &mut Writer) {
    let (vector, matrix) = (w.argument(&[SIDE]), w.argument(&[SIDE, SIDE]));
    let (element, outer, inner) = (at(&vector, &[&[1, 0]]), w.steps(), w.steps());
    w.repeat(outer, |w| {
        let is_loaded = w.dice.flip();
        let held = if is_loaded { w.load(&element) } else { w.input() };
        match w.dice.below(3) {
            _ if !is_loaded && w.dice.flip() => w.on_data(|w| w.store(&held, &element)),
            0 => w.overwrite(&element),
            1 if !is_loaded => w.store(&held, &element),
            _ => {}
        }
        w.repeat(inner, |w| {
            let all = at(&matrix, &[&[1, 0, 0], &[0, 1, 0]]);
            let place = if w.dice.flip() { all } else { element.clone() };
            let old = w.load(&place);
            let new = w.combined(&old, &held);
            w.store(&new, &place);
        });
    });
}

/// Two running values for each row, which pass through two loops, and may be seen or swapped between.
fn sum_through_two_loops(w: &mut Writer) {
    let (matrix, rows) = (w.argument(&[SIDE, SIDE]), w.steps());
    let types = format!("{0}, {0}", w.number.name);
    let carry = |w: &mut Writer,
                 inits: &[String; 2],
                 body: &dyn Fn(&mut Writer, [String; 2]) -> [String; 2]| {
        let [lower, upper, step] = [0, 5, 1].map(|number| w.constant(number));
        let [name, a, b, first, second] = [(); 5].map(|()| w.name());
        let range = format!("{name} = {lower} to {upper} step {step}");
        let carried = format!("iter_args({a} = {}, {b} = {}) -> ({types})", inits[0], inits[1]);
        w.line(format!("{first}, {second} = scf.for {range} {carried} {{"));
        w.within(Variable { name, least: 0, most: 4 }, |w| {
            let next = body(w, [a, b]);
            w.line(format!("scf.yield {} : {types}", next.join(", ")));
        });
        [first, second]
    };
    w.repeat(rows, |w| {
        let inits = [w.input(), w.input()];
        let results = carry(w, &inits, &|w, outer| {
            let [a, b] = carry(w, &outer, &|w, inner| {
                inner.map(|running| {
                    let term = w.input();
                    w.combined(&running, &term)
                })
            });
            match w.dice.below(3) {
                0 => return [b, a],
                1 => w.store(&outer[0], &at(&matrix, &[&[1, 0, 0], &[0, 1, 2]])),
                _ => {}
            }
            [a, b]
        });
        for (column, result) in (0..).zip(&results) {
            w.store(result, &at(&matrix, &[&[1, 0], &[0, column]]));
        }
    });
}

/// A loop that may be longer than an array, which only checks inside it can tell.
fn past_the_end(w: &mut Writer) {
    w.is_dynamic = true;
    let steps = w.steps();
    let size = steps - w.dice.pick(&[0, 1, 1, 4]);
    let (short, long) = (w.argument(&[size]), w.argument(&[SIDE]));
    let limit = size + w.dice.pick(&[0, 0, 1]);
    let limit = w.parameter(limit);
    w.repeat(steps, |w| {
        let [short, long] = [&short, &long].map(|array| at(array, &[&[1, 0]]));
        let (written, read) = if w.dice.flip() { (short, long) } else { (long, short) };
        if w.dice.flip() {
            // No check of a narrow sum that may wrap leaves its loop.
            let position = w.variables[0].name.clone();
            let zero = w.parameter(0);
            let [a, b] = [position, zero]
                .map(|it| w.define(format!("arith.index_cast {it} : index to i32")));
            let sum = w.define(format!("arith.addi {a}, {b} : i32"));
            w.variables[0].name = w.define(format!("arith.index_cast {sum} : i32 to index"));
            return w.update(&written, &read);
        }
        let is_inside =
            w.define(format!("arith.cmpi slt, {}, {limit} : index", w.variables[0].name));
        w.line(format!("scf.if {is_inside} {{"));
        w.update(&written, &read);
        w.line("}");
    });
}

/// A loop that may not run, and then may name elements that do not exist, beside one that does run.
fn empty_sibling(w: &mut Writer) {
    let (matrix, vector) = (w.argument(&[SIDE, SIDE]), w.argument(&[SIDE]));
    let (rows, columns, terms) = (w.steps(), w.steps(), w.dice.pick(&[0, 0, -2, 3]));
    let offset = w.dice.pick(&[0, SIDE, -SIDE]);
    w.repeat(rows, |w| {
        if w.dice.one_in(3) {
            w.assertion();
        }
        let sum = at(&vector, &[&[1, offset]]);
        w.repeat(terms, |w| w.update(&sum, &sum));
        w.repeat(columns, |w| w.overwrite(&at(&matrix, &[&[1, 0, 0], &[0, 1, 0]])));
    });
}

/// One store runs backwards along the loop that the other sums over.
fn two_stores_in_a_branch(w: &mut Writer) {
    let (matrix, vector) = (w.argument(&[SIDE, SIDE]), w.argument(&[SIDE]));
    let (rows, columns) = (w.steps(), w.steps());
    w.repeat(rows, |w| {
        w.repeat(columns, |w| {
            w.on_data(|w| {
                w.overwrite(&at(&matrix, &[&[1, 0, 0], &[0, -1, columns]]));
                let sum = at(&vector, &[&[1, 0, 0]]);
                w.update(&sum, &sum);
            });
        });
    });
}

/// Sums over a triangle that is large enough for blocks of rows.
fn triangle(w: &mut Writer) {
    const LARGE: i64 = 72;
    w.is_dynamic = w.dice.one_in(3);
    let matrix = w.argument(&[LARGE, LARGE]);
    w.constants = vec![w.argument(&[LARGE, LARGE])];
    if w.dice.flip() {
        w.fill(&matrix);
    }
    let (rows, shift) = (w.dice.pick(&[33, 40, 64, 67]), w.dice.integer(-3..=3));
    let columns = w.dice.integer(30..=LARGE);
    w.repeat(rows, |w| {
        let is_upper = w.dice.flip();
        let shift = w.constant(if is_upper { shift } else { shift.abs() });
        let edge = w.define(format!("arith.addi {}, {shift} : index", w.variables[0].name));
        let [zero, end, step] = [0, columns, 1].map(|number| w.constant(number));
        let [lower, upper] = if is_upper { [zero, edge] } else { [edge, end] };
        let name = w.name();
        w.line(format!("scf.for {name} = {lower} to {upper} step {step} {{"));
        w.within(Variable { name, least: 0, most: LARGE - 1 }, |w| {
            let [row, column] = w.dice.pick(&[[1, 1], [1, 1], [1, 1], [0, 1], [1, 0]]);
            let sum = at(&matrix, &[&[row, 0, 0], &[0, column, 0]]);
            let starts = w.dice.flip();
            if starts {
                w.overwrite(&sum);
            }
            if !starts || w.dice.flip() {
                w.repeat(2, |w| w.update(&sum, &sum));
            }
        });
    });
}

/// A view whose indices may name one element several times.
fn overlapping_rows(w: &mut Writer) {
    let Array { name, ty, .. } = w.argument(&[SIDE * SIDE]);
    let (row, element) = (w.dice.pick(&[0, 1, 3, SIDE]), w.number.name);
    let layout = format!("offset: [0], sizes: [{SIDE}, {SIDE}], strides: [1, {row}]");
    let view = format!("memref<{SIDE}x{SIDE}x{element}, strided<[1, {row}]>>");
    let name = w.define(format!("memref.reinterpret_cast {name} to {layout} : {ty} to {view}"));
    let place = at(&Array { name, ty: view, shape: vec![SIDE, SIDE] }, &[&[1, 0, 0], &[0, 1, 0]]);
    let (rows, columns) = (w.steps(), w.steps());
    w.repeat(rows, |w| w.repeat(columns, |w| w.update(&place, &place)));
}
