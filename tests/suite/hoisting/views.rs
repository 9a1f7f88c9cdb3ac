//! Random views of buffers, and random places in them.

use veclift_dice::Dice;

/// A memref of `i32`, or a slice of a tensor.
#[derive(Clone, Debug)]
pub struct View {
    pub name: String,
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
    pub offset: Option<i64>,
    /// Whether the type hides the sizes and the strides.
    pub opaque: bool,
    pub overlaps_itself: bool,
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

pub fn shaped(kind: &str, shape: &[i64], element: &str) -> String {
    format!("{kind}<{}{element}>", list(shape.iter().map(|size| format!("{size}x")), ""))
}

impl View {
    pub fn matrix(name: &str, offset: Option<i64>) -> Self {
        Self {
            name: name.into(),
            shape: vec![6, 8],
            strides: vec![8, 1],
            offset,
            opaque: false,
            overlaps_itself: false,
        }
    }

    pub fn ty(&self) -> String {
        let show = |number: &i64| if self.opaque { "?".into() } else { number.to_string() };
        let shape = list(self.shape.iter().map(|size| show(size) + "x"), "");
        let offset = self.offset.as_ref().map_or("?".into(), show);
        let strides = list(self.strides.iter().map(show), ", ");
        format!("memref<{shape}i32, strided<[{strides}], offset: {offset}>>")
    }

    /// A view of this one, and the op that makes it.
    pub fn derive(&self, dice: &mut Dice, name: String) -> (Self, String) {
        let mut view = Self { name, ..self.clone() };
        let (source, is_matrix) = (&self.name, self.shape == [6, 8] && self.strides == [8, 1]);
        let (op, joint) = match dice.below(12) {
            _ if self.opaque => (format!("cast {source}"), "to"),
            0 => {
                (view.opaque, view.offset) = (true, None);
                (format!("cast {source}"), "to")
            }
            1 if self.shape.len() == 2 => {
                view.shape.reverse();
                view.strides.reverse();
                (format!("transpose {source} (i, j) -> (j, i)"), "to")
            }
            2 | 3 if is_matrix => {
                (view.shape, view.strides) = (vec![48], vec![1]);
                (format!("collapse_shape {source} [[0, 1]]"), "into")
            }
            4 if is_matrix => {
                (view.shape, view.strides) = (vec![6, 2, 4], vec![8, 4, 1]);
                (format!("expand_shape {source} [[0], [1, 2]] output_shape [6, 2, 4]"), "into")
            }
            // It may overlap itself, and it may lie outside its source.
            5 => {
                let (offset, rows) = (dice.integer(0..=11), dice.pick(&[0, 1, 2, 4, 8]));
                (view.shape, view.strides, view.offset) = (vec![4, 4], vec![rows, 1], Some(offset));
                view.overlaps_itself = rows < 4;
                let layout = format!("offset: [{offset}], sizes: [4, 4], strides: [{rows}, 1]");
                (format!("reinterpret_cast {source} to {layout}"), "to")
            }
            _ => {
                let window = Window::random(dice, &self.shape, false);
                let mut dims = window.offsets.iter().zip(&self.strides);
                view.offset = self.offset.and_then(|offset| {
                    dims.try_fold(offset, |sum, (at, stride)| {
                        Some(sum + at.parse::<i64>().ok()? * stride)
                    })
                });
                view.shape = window.shape();
                view.strides =
                    window.kept().map(|dim| self.strides[dim] * window.strides[dim]).collect();
                (format!("subview {source}{}", window.text()), "to")
            }
        };
        let line = format!("{} = memref.{op} : {} {joint} {}", view.name, self.ty(), view.ty());
        (view, line)
    }
}

/// The parameters of a subview or of a tensor's slice.
#[derive(Clone, Debug)]
pub struct Window {
    offsets: Vec<String>,
    sizes: Vec<i64>,
    strides: Vec<i64>,
    dropped: Option<usize>,
    /// Whether the last size is 1 to 3, by a parameter.
    ragged: bool,
}

impl Window {
    pub fn random(dice: &mut Dice, shape: &[i64], may_be_ragged: bool) -> Self {
        let mut window =
            Self { offsets: vec![], sizes: vec![], strides: vec![], dropped: None, ragged: false };
        for &whole in shape {
            let stride = if dice.one_in(5) { 2 } else { 1 };
            let size = dice.integer(1..=((whole + stride - 1) / stride).min(4));
            let room = whole - (size - 1) * stride - 1;
            let dynamic = room >= 2 && dice.one_in(4);
            window.offsets.push(if dynamic {
                dice.pick(&["%p", "%q"]).into()
            } else {
                dice.integer(0..=room).to_string()
            });
            window.sizes.push(size);
            window.strides.push(stride);
        }
        window.ragged = may_be_ragged && window.sizes.last() == Some(&3) && dice.flip();
        window.dropped = window
            .sizes
            .iter()
            .position(|&size| size == 1)
            .filter(|_| shape.len() > 1 && dice.flip());
        if window.sizes.iter().filter(|&&size| size == 1).count() > 1 {
            window.dropped = None;
        }
        window
    }

    fn kept(&self) -> impl Iterator<Item = usize> {
        (0..self.sizes.len()).filter(|&dim| Some(dim) != self.dropped)
    }

    /// The sizes that the result has at least.
    pub fn shape(&self) -> Vec<i64> {
        let last = self.sizes.len() - 1;
        self.kept()
            .map(|dim| if self.ragged && dim == last { 1 } else { self.sizes[dim] })
            .collect()
    }

    pub fn tensor_type(&self) -> String {
        let shape = self.shape();
        if self.ragged {
            shaped("tensor", &shape[..shape.len() - 1], "?xi32")
        } else {
            shaped("tensor", &shape, "i32")
        }
    }

    pub fn text(&self) -> String {
        let mut sizes: Vec<String> = self.sizes.iter().map(i64::to_string).collect();
        if self.ragged {
            sizes[self.sizes.len() - 1] = "%q1".into();
        }
        format!(
            "[{}] [{}] [{}]",
            list(&self.offsets, ", "),
            list(sizes, ", "),
            list(&self.strides, ", ")
        )
    }
}

/// What a place lies in.
#[derive(Clone, Debug)]
pub enum Base {
    Memref(View),
    /// One of the two carried tensors, or a slice of it.
    Tensor(usize, Option<Window>),
}

/// The elements of one scalar access or transfer.
#[derive(Clone, Debug)]
pub struct Place {
    pub base: Base,
    /// Names of values, where `inner`, `outer` and `far` depend on the loops around the access.
    pub indices: Vec<String>,
    /// For each dimension of the vector: that of the base, the lanes, and whether they all fit.
    pub lanes: Vec<(usize, i64, bool)>,
    /// Which parameter bounds the mask.
    pub mask: Option<&'static str>,
}

impl Place {
    pub fn random(dice: &mut Dice, base: Base) -> Self {
        let shape = match &base {
            Base::Memref(view) => view.shape.clone(),
            Base::Tensor(_, window) => window.as_ref().map_or(vec![6, 8], Window::shape),
        };
        let mut dims: Vec<usize> = (0..shape.len()).rev().collect();
        if dice.one_in(4) {
            dice.shuffle(&mut dims);
        }
        dims.truncate(dice.pick(&[0, 1, 1, 1, 2, 2]));
        // Which of two lanes is written to one element last is unspecified. The interpreter goes by
        // the vector's rows and compiled code by the memory's, which a transposition sets apart.
        if matches!(&base, Base::Memref(view) if view.overlaps_itself) {
            dims.truncate(1);
        }
        let lane = |&dim: &usize| {
            let count = dice.integer(2..=3);
            (dim, count, count <= shape[dim] && dice.below(4) > 0)
        };
        let lanes: Vec<_> = dims.iter().rev().map(lane).collect();
        let index = |dim: usize| {
            let own = lanes.iter().find(|lane| lane.0 == dim);
            let room = shape[dim] - own.map_or(1, |&(_, count, fits)| if fits { count } else { 0 });
            let choices = [
                ("far", 0),
                ("%p", 2),
                ("%q", 2),
                ("%p1", 3),
                ("%p2", 4),
                ("%p3", 5),
                ("inner", 2),
                ("outer", 2),
            ];
            match choices.get(dice.below(20)) {
                Some(&(name, most)) if most <= room => name.into(),
                _ if own.is_some_and(|lane| !lane.2) && dice.flip() => {
                    format!("%c{}", (room - 1).min(16))
                }
                _ => format!("%c{}", dice.integer(0..=room.min(16))),
            }
        };
        let indices = (0..shape.len()).map(index).collect();
        let mask = random_mask(dice).filter(|_| !lanes.is_empty());
        Self { base, indices, lanes, mask }
    }

    /// A place that differs from this one in one respect, if at all.
    pub fn twin(&self, dice: &mut Dice) -> Self {
        let mut twin = self.clone();
        match (dice.below(4), &mut twin.lanes[..]) {
            (0, [_, ..]) => twin.mask = random_mask(dice),
            (1, [a, b]) => std::mem::swap(a, b),
            (2, [.., last]) => (last.1, last.2) = (dice.integer(1..=3), false),
            _ => {
                let index = &mut twin.indices[dice.below(self.indices.len())];
                *index = match index.strip_prefix("%c").map(|number| number.parse::<i64>().unwrap())
                {
                    Some(number) => format!("%c{}", (number - dice.integer(1..=3)).max(0)),
                    None if index.starts_with("%p") => dice.pick(&["%p", "%q"]).into(),
                    None => "%c0".into(),
                };
            }
        }
        twin
    }

    pub fn shape(&self) -> Vec<i64> {
        self.lanes.iter().map(|lane| lane.1).collect()
    }

    pub fn value_type(&self) -> String {
        if self.lanes.is_empty() { "i32".into() } else { shaped("vector", &self.shape(), "i32") }
    }

    pub fn mask_type(&self) -> String {
        let mut lanes = self.lanes.clone();
        lanes.sort();
        shaped("vector", &lanes.iter().map(|lane| lane.1).collect::<Vec<_>>(), "i1")
    }

    pub fn attributes(&self) -> String {
        let dims = list((0..self.indices.len()).map(|dim| format!("d{dim}")), ", ");
        let picked = list(self.lanes.iter().map(|lane| format!("d{}", lane.0)), ", ");
        let in_bounds = list(self.lanes.iter().map(|lane| lane.2), ", ");
        format!(
            "{{in_bounds = [{in_bounds}], permutation_map = affine_map<({dims}) -> ({picked})>}}"
        )
    }
}

fn random_mask(dice: &mut Dice) -> Option<&'static str> {
    ["%p", "%q1", "inner"].get(dice.below(10)).copied()
}
