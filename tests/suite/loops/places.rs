//! Affine places that come close to each other: just apart, or just meeting.

use veclift_dice::Dice;

/// The side of the matrices. The vectors have as many elements as they do.
pub const SIDE: i64 = 32;

/// An integer that a loop counts, with the values that it takes.
#[derive(Clone, PartialEq)]
pub struct Variable {
    pub name: String,
    pub least: i64,
    pub most: i64,
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub ty: String,
    pub shape: Vec<i64>,
}

/// A weighted sum of the variables around it, which it names by their positions.
#[derive(Clone)]
pub struct Subscript {
    pub slopes: Vec<i64>,
    pub offset: i64,
}

#[derive(Clone)]
pub struct Place {
    pub array: Array,
    pub subscripts: Vec<Subscript>,
}

impl Subscript {
    fn range(&self, variables: &[Variable]) -> (i64, i64) {
        let (mut least, mut most) = (self.offset, self.offset);
        for (slope, variable) in self.slopes.iter().zip(variables) {
            least += (slope * variable.least).min(slope * variable.most);
            most += (slope * variable.least).max(slope * variable.most);
        }
        (least, most)
    }

    /// Moves it into `0..size`, and drops loops while it is too long for that.
    fn fit(&mut self, variables: &[Variable], size: i64) {
        for dropped in 0.. {
            let (least, most) = self.range(variables);
            if most - least < size {
                self.offset += (-least).max(0) - (most - size + 1).max(0);
                return;
            }
            self.slopes[dropped] = 0;
        }
    }
}

impl Place {
    pub fn random(dice: &mut Dice, array: Array, variables: &[Variable]) -> Self {
        let still = Subscript { slopes: vec![0; variables.len()], offset: 0 };
        let mut subscripts = vec![still; array.shape.len()];
        let mut order: Vec<_> = (0..variables.len()).rev().collect();
        if dice.one_in(3) {
            dice.shuffle(&mut order);
        }
        order.retain(|_| !dice.one_in(6));
        for (position, &variable) in order.iter().enumerate().take(2) {
            let slope = dice.pick(&[1, 1, 1, 1, 1, 1, 1, 1, -1, 2, 3]);
            match &mut subscripts[..] {
                [] => {}
                [flat] if position == 1 => {
                    let (least, most) = flat.range(variables);
                    let row = most - least + 1;
                    flat.slopes[variable] = dice.pick(&[1, row - 1, row, row, SIDE, SIDE]);
                }
                [flat] => flat.slopes[variable] = slope,
                all if dice.one_in(10) => all.iter_mut().for_each(|it| it.slopes[variable] = 1),
                all => all[1 - position].slopes[variable] = slope,
            }
        }
        for (subscript, &size) in subscripts.iter_mut().zip(&array.shape) {
            subscript.offset = if dice.flip() { 0 } else { dice.integer(0..=size / 4) };
        }
        Self { array, subscripts }
    }

    /// The same place among other variables, or one near it.
    pub fn varied(mut self, dice: &mut Dice, variables: &[Variable]) -> Self {
        self.subscripts.iter_mut().for_each(|it| it.slopes.resize(variables.len(), 0));
        if self.subscripts.is_empty() || variables.is_empty() {
            return self;
        }
        let dim = dice.below(self.subscripts.len());
        let subscript = &mut self.subscripts[dim];
        let (least, most) = subscript.range(variables);
        let variable = dice.below(variables.len());
        let sign = dice.pick(&[-1, 1]);
        match dice.below(12) {
            0..=2 => subscript.offset += sign * dice.pick(&[1, 1, 1, 2, 3, 8]),
            3 | 4 => subscript.offset += sign * (most - least + dice.integer(0..=1)),
            5 => subscript.offset += sign * subscript.slopes[variable],
            6 => subscript.slopes[variable] = dice.pick(&[-1, 0, 1, 2]),
            7 => {
                let end = dice.pick(&[least - 1, least, most, most + 1]);
                *subscript = Subscript { slopes: vec![0; variables.len()], offset: end };
            }
            8 if self.array.shape.len() == 2 => self.subscripts.reverse(),
            _ => {}
        }
        self
    }

    pub fn fit(&mut self, variables: &[Variable]) {
        for (subscript, &size) in self.subscripts.iter_mut().zip(&self.array.shape) {
            subscript.fit(variables, size);
        }
    }
}
