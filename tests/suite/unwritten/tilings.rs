//! Random loop nests that cover a matrix tile by tile, or that just miss a part of it.

use std::fmt::Write;

use veclift_dice::{Dice, for_each_seed};

use super::*;

struct Generator<'a> {
    dice: &'a mut Dice,
    /// Whether to make mistakes.
    is_sloppy: bool,
    text: String,
    loops: usize,
}

/// Where a tile starts along one dimension, and its size: a value, and the most that it can be.
#[derive(Clone)]
struct Tile {
    start: String,
    size: String,
    most: usize,
}

impl Generator<'_> {
    fn slip(&mut self) -> usize {
        usize::from(self.is_sloppy && self.dice.one_in(8))
    }

    fn define(&mut self, op: &str) -> String {
        let name = format!("%v{}", self.text.len());
        writeln!(self.text, "{name} = {op}").unwrap();
        name
    }

    fn apply(&mut self, op: &str, results: &str, x: &str, y: &str) -> String {
        self.define(&format!("affine.{op} affine_map<(x, y) -> ({results})>({x}, {y})"))
    }

    /// Opens a loop over the parts of `whole`.
    fn split(&mut self, whole: &Tile, step: usize) -> Tile {
        let (late, early) = (self.slip(), self.slip());
        let end = self.apply("apply", &format!("x - {early}"), &whole.size, "%c0");
        let counter = format!("%i{}", self.loops);
        self.loops += 1;
        let header = |kind, end: &str, step| match kind {
            0 => format!("scf.forall ({counter}) = ({late}) to ({end}) step ({step}) {{\n"),
            _ => format!("scf.for {counter} = %c{late} to {end} step %c{step} {{\n"),
        };
        let kind = self.dice.below(3);
        let offset = match self.dice.below(3) {
            0 => {
                let count = self.apply("apply", &format!("x ceildiv {step}"), &end, "%c0");
                self.text += &header(kind, &count, 1);
                self.apply("apply", &format!("x * {step}"), &counter, "%c0")
            }
            1 if step == 1 => {
                self.text += &header(kind, &end, 1);
                self.apply("apply", "y - 1 - x", &counter, &whole.size)
            }
            _ => {
                self.text += &header(kind, &end, step);
                counter
            }
        };
        let most = (step - self.slip()).max(1);
        let short = self.slip();
        let size = self.apply("min", &format!("{most}, y - x - {short}"), &offset, &whole.size);
        Tile { start: self.apply("apply", "x + y", &whole.start, &offset), size, most }
    }

    fn write(&mut self, ty: &str, [rows, columns]: &[Tile; 2]) {
        let at = format!("{}, {}", rows.start, columns.start);
        let sizes = format!("{}, {}", rows.size, columns.size);
        let window = "memref<?x?xi32, strided<[?, 1], offset: ?>>";
        let shape = format!("{}x{}", rows.most, columns.most);
        let sevens = self.define(&format!("vector.broadcast %seven : i32 to vector<{shape}xi32>"));
        let whole = self.define(&format!("memref.cast %m : {ty} to memref<?x?xi32>"));
        let subview =
            format!("memref.subview {whole}[{at}] [{sizes}] [1, 1] : memref<?x?xi32> to {window}");
        let line = match self.dice.below(3) {
            0 => {
                format!("linalg.fill ins(%seven : i32) outs({} : {window})", self.define(&subview))
            }
            1 => {
                let tile = self.define(&subview);
                format!(
                    "vector.transfer_write {sevens}, {tile}[%c0, %c0] : vector<{shape}xi32>, {window}"
                )
            }
            _ => {
                let mask = self.define(&format!("vector.create_mask {sizes} : vector<{shape}xi1>"));
                format!(
                    "vector.transfer_write {sevens}, %m[{at}], {mask} : vector<{shape}xi32>, {ty}"
                )
            }
        };
        writeln!(self.text, "{line}").unwrap();
    }
}

/// A program whose matrix has `%a` rows and `%b` columns. As in [`super::buffers`], it runs twice.
fn generate(dice: &mut Dice, is_sloppy: bool, [rows, columns]: [i64; 2]) -> String {
    let mut g = Generator { dice, is_sloppy, text: String::new(), loops: 0 };
    let ty = if g.dice.one_in(2) {
        format!("memref<{rows}x{columns}xi32>")
    } else {
        "memref<?x?xi32>".into()
    };
    let sizes = if ty.contains('?') { "%rows, %columns" } else { "" };
    let mut tiles = [0, 1].map(|dim| {
        let size = g.define(&format!("memref.dim %m, %c{dim} : {ty}"));
        Tile { start: "%c0".into(), size, most: 0 }
    });
    let mut order = vec![0, 1];
    order.extend([0, 1].into_iter().filter(|_| g.dice.one_in(2)));
    g.dice.shuffle(&mut order);
    for dim in order {
        let step = g.dice.between(1, 4);
        tiles[dim] = g.split(&tiles[dim], step);
    }
    g.write(&ty, &tiles);
    let nest = g.text + &"}\n".repeat(g.loops);
    format!(
        "func.func private @peek(%m: {ty}) -> i32 attributes {{no_inline}} {{
           %x = affine.load %m[0, 0] : {ty}
           return %x : i32
         }}
         func.func @main(%a: index, %b: index) -> memref<?x?xi32> {{
           {CONSTANTS}
           %limit = arith.constant 1000 : index
           %rows = arith.minui %a, %limit : index
           %columns = arith.minui %b, %limit : index
           %out = memref.alloc(%rows, %columns) : memref<?x?xi32>
           scf.for %round = %c0 to %c2 step %c1 {{
             %m = memref.alloc({sizes}) : {ty}
             {nest}
             memref.copy %m, %out : {ty} to memref<?x?xi32>
             linalg.fill ins(%junk : i32) outs(%m : {ty})
             %seen = func.call @peek(%m) : ({ty}) -> i32
           }}
           return %out : memref<?x?xi32>
         }}"
    )
}

fn shape(dice: &mut Dice) -> [i64; 2] {
    [dice.integer(1..=7), dice.integer(1..=11)]
}

const CASES: usize = 60;

#[test]
fn exact_tilings_are_not_filled() {
    for_each_seed(CASES, check_exact);
}

#[test]
fn what_a_tiling_misses_is_zero() {
    let cases = for_each_seed(CASES, check_sloppy);
    let with_holes = cases.iter().filter(|&&has_hole| has_hole).count();
    assert!(with_holes > 20 || cases.len() < CASES, "only {with_holes} programs miss an element");
}

pub fn check_exact(dice: &mut Dice) {
    let shape = shape(dice);
    let text = generate(dice, false, shape);
    dice.show(&text);
    assert!(!is_filled(&text));
}

/// Returns whether the tiling missed an element.
pub fn check_sloppy(dice: &mut Dice) -> bool {
    let shape = shape(dice);
    let text = generate(dice, true, shape);
    dice.show(&text);
    let elements = results(&text, shape);
    assert!(elements.iter().all(|&element| element == 0.0 || element == 7.0), "{elements:?}");
    elements.contains(&0.0)
}
