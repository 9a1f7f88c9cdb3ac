//! Random tensors and memrefs, their slices, and transfers on them.

use super::program::{Program, list};
use super::vectors::{map, picked, shaped, vector};

/// A tensor or a memref, whose type may hide some of its sizes.
#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub ty: String,
}

/// `[offsets] [sizes] [strides]`, and the sizes as the window's type spells them.
struct Window {
    text: String,
    sizes: Vec<String>,
}

fn tensor(sizes: &[String]) -> String {
    format!(
        "tensor<{}i32>",
        sizes.iter().map(|size| format!("{size}x")).collect::<Vec<_>>().concat()
    )
}

impl Program<'_> {
    fn spelling(&mut self, shape: &[usize]) -> Vec<String> {
        shape
            .iter()
            .map(|size| if self.dice.one_in(3) { "?".into() } else { size.to_string() })
            .collect()
    }

    fn cast(&mut self, array: Array, ty: &str) -> String {
        if array.ty == ty {
            array.name
        } else {
            self.op(format_args!("tensor.cast {} : {} to {ty}", array.name, array.ty))
        }
    }

    /// An index that is the size of some tensor.
    pub fn size(&mut self, size: usize) -> String {
        let mut shape = self.shape(0..2);
        let dim = self.dice.between(0, shape.len());
        shape.insert(dim, size);
        let (Array { name, ty }, dim) = (self.tensor(&shape), self.index(dim as i64));
        self.op(format_args!("tensor.dim {name}, {dim} : {ty}"))
    }

    pub fn tensor(&mut self, shape: &[usize]) -> Array {
        let ty = tensor(&self.spelling(shape));
        Array { name: self.tensor_as(shape, &ty), ty }
    }

    fn tensor_as(&mut self, shape: &[usize], ty: &str) -> String {
        let key = format!("{ty} {shape:?}");
        let make = |p: &mut Self| {
            let array = match p.dice.below(12) {
                _ if shape.len() > 4 || shape.iter().product::<usize>() > 150 => return None,
                0 => return Some(p.control_flow(&key, ty, &|p| p.tensor_as(shape, ty))),
                1 => p.tensor(shape),
                2..5 => {
                    let dest = p.tensor(shape);
                    p.write(dest, shape)
                }
                5 | 6 => p.extract_slice(shape),
                7 | 8 => p.insert_slice(shape),
                9 => p.reshape(shape)?,
                10 => p.structured(shape),
                _ => p.pad(shape)?,
            };
            Some(p.cast(array, ty))
        };
        self.value(&key, make, |p| {
            let (exact, dense) = (shaped("tensor", shape, "i32"), p.dense(shape));
            let name = p.leaf(&exact, dense);
            p.cast(Array { name, ty: exact }, ty)
        })
    }

    fn window_in(&mut self, shape: &[usize], sizes: &[usize]) -> Window {
        let strides: Vec<_> = shape
            .iter()
            .zip(sizes)
            .map(|(limit, size)| 1 + usize::from(2 * size <= *limit && self.dice.flip()))
            .collect();
        let spans: Vec<_> =
            sizes.iter().zip(&strides).map(|(size, stride)| (size - 1) * stride + 1).collect();
        let (offsets, spelt) = (self.offsets(shape, &spans), self.spelling(sizes));
        let given =
            list(sizes.iter().zip(&spelt).map(|(&n, spelt)| {
                if spelt == "?" { self.index(n as i64) } else { spelt.clone() }
            }));
        Window {
            text: format!("[{}] [{given}] [{}]", self.mixed(&offsets), self.mixed(&strides)),
            sizes: spelt,
        }
    }

    fn extract_slice(&mut self, shape: &[usize]) -> Array {
        let (mut sizes, added) = (shape.to_vec(), self.dice.between(0, shape.len()));
        sizes.insert(added, 1);
        let whole: Vec<_> = sizes.iter().map(|size| size + self.pick(&[0, 0, 1, 3])).collect();
        let (source, mut window) = (self.tensor(&whole), self.window_in(&whole, &sizes));
        while window.sizes.remove(added) == "?" {
            window = self.window_in(&whole, &sizes);
        }
        let ty = tensor(&window.sizes);
        Array {
            name: self.op(format_args!(
                "tensor.extract_slice {}{} : {} to {ty}",
                source.name, window.text, source.ty
            )),
            ty,
        }
    }

    fn insert_slice(&mut self, shape: &[usize]) -> Array {
        let mut sizes: Vec<_> = shape.iter().map(|&size| self.dice.between(1, size)).collect();
        let (Array { name: dest, ty }, mut window) =
            (self.tensor(shape), self.window_in(shape, &sizes));
        if let Some(unit) =
            window.sizes.iter().position(|size| size == "1").filter(|_| self.dice.flip())
        {
            (_, _) = (window.sizes.remove(unit), sizes.remove(unit));
        }
        let (part, text) = (tensor(&window.sizes), window.text);
        let source = if self.dice.flip() {
            self.tensor_as(&sizes, &part)
        } else {
            let name = self.op(format_args!("tensor.extract_slice {dest}{text} : {ty} to {part}"));
            self.write(Array { name, ty: part.clone() }, &sizes).name
        };
        if self.dice.below(4) > 0 {
            let name = self.op(format_args!(
                "tensor.insert_slice {source} into {dest}{text} : {part} into {ty}"
            ));
            if self.dice.one_in(4) {
                let name =
                    self.op(format_args!("tensor.extract_slice {name}{text} : {ty} to {part}"));
                self.print(&Array { name, ty: part }, &sizes);
            }
            return Array { name, ty };
        }
        let (one, variable, shared) = (self.mixed(&[1]), self.name(), self.name());
        let insert =
            format!("tensor.parallel_insert_slice {source} into {shared}{text} : {part} into {ty}");
        let header =
            format!("scf.forall ({variable}) in ({one}) shared_outs({shared} = {dest}) -> ({ty})");
        Array {
            name: self.op(format_args!("{header} {{ scf.forall.in_parallel {{ {insert} }} }}")),
            ty,
        }
    }

    fn reshape(&mut self, shape: &[usize]) -> Option<Array> {
        let collapses = self.dice.flip();
        let at =
            self.dice.below(shape.len().checked_sub(usize::from(!collapses)).filter(|&n| n > 0)?);
        let mut fine = shape.to_vec();
        if collapses {
            let factor = if shape[at].is_multiple_of(2) { 2 } else { 1 };
            fine.splice(at..=at, [factor, shape[at] / factor]);
        }
        let (spelt, mut coarse) = (self.spelling(&fine), fine.clone());
        coarse.splice(at..at + 2, [fine[at] * fine[at + 1]]);
        let mut merged = spelt.clone();
        merged.splice(
            at..at + 2,
            [if spelt[at..at + 2].contains(&"?".into()) {
                "?".into()
            } else {
                coarse[at].to_string()
            }],
        );
        let groups: Vec<_> = (0..coarse.len())
            .map(|dim| Vec::from_iter(dim + usize::from(dim > at)..=dim + usize::from(dim >= at)))
            .collect();
        let (fine_type, coarse_type) = (tensor(&spelt), tensor(&merged));
        if collapses {
            let source = self.tensor_as(&fine, &fine_type);
            let name = self.op(format_args!(
                "tensor.collapse_shape {source} {groups:?} : {fine_type} into {coarse_type}"
            ));
            return Some(Array { name, ty: coarse_type });
        }
        let source = self.tensor_as(&coarse, &coarse_type);
        let sizes = list(
            fine.iter()
                .zip(spelt)
                .map(|(&size, spelt)| if spelt == "?" { self.index(size as i64) } else { spelt }),
        );
        let name = self.op(format_args!("tensor.expand_shape {source} {groups:?} output_shape [{sizes}] : {coarse_type} into {fine_type}"));
        Some(Array { name, ty: fine_type })
    }

    fn structured(&mut self, shape: &[usize]) -> Array {
        let spelt = self.spelling(shape);
        let dynamic = Vec::from_iter((0..shape.len()).filter(|&dim| spelt[dim] == "?"));
        let (ty, sizes) = (tensor(&spelt), self.indices(&picked(shape, &dynamic)));
        let dest = self.op(format_args!("tensor.empty({sizes}) : {ty}"));
        let (op, inputs) = if self.dice.flip() {
            ("fill", format!("{} : i32", self.part(&[])))
        } else {
            let (a, b) = (self.tensor(shape), self.tensor(shape));
            ("sub", format!("{}, {} : {}, {}", a.name, b.name, a.ty, b.ty))
        };
        Array {
            name: self.op(format_args!("linalg.{op} ins({inputs}) outs({dest} : {ty}) -> {ty}")),
            ty,
        }
    }

    fn pad(&mut self, shape: &[usize]) -> Option<Array> {
        let inner: Vec<_> = shape
            .first()
            .map(|_| shape.iter().map(|&size| self.dice.between(1, size)).collect())?;
        let low = self.offsets(shape, &inner);
        let high = Vec::from_iter((0..shape.len()).map(|dim| shape[dim] - inner[dim] - low[dim]));
        let (source, low, high, padding) =
            (self.tensor(&inner), self.mixed(&low), self.mixed(&high), self.scalar("i32"));
        let (arguments, ty) =
            (list(shape.iter().map(|_| self.name() + ": index")), shaped("tensor", shape, "i32"));
        let body = format!("^bb0({arguments}): tensor.yield {padding} : i32");
        Some(Array {
            name: self.op(format_args!(
                "tensor.pad {} low[{low}] high[{high}] {{ {body} }} : {} to {ty}",
                source.name, source.ty
            )),
            ty,
        })
    }

    /// A memref of `shape` that is a window of a larger one, with a write of its own.
    fn memref(&mut self, shape: &[usize]) -> Array {
        let whole: Vec<_> = shape.iter().map(|size| size + self.pick(&[0, 0, 2])).collect();
        let (ty, contents, zeros) = (
            shaped("memref", &whole, "i32"),
            self.vector(&whole),
            self.indices(&vec![0; shape.len()]),
        );
        let name = self.op(format_args!("memref.alloc() : {ty}"));
        self.line(format_args!(
            "vector.transfer_write {contents}, {name}[{zeros}] : {}, {ty}",
            vector(&whole)
        ));
        let layout = format!(", strided<[{}], offset: ?>>", list(shape.iter().map(|_| "?")));
        let viewed = |tensor: String| tensor.replace("tensor", "memref").replace('>', &layout);
        let (window, vague) =
            (self.window_in(&whole, shape), viewed(shaped("tensor", &whole, "i32")));
        let (source, view) = (
            self.op(format_args!("memref.cast {name} : {ty} to {vague}")),
            viewed(tensor(&window.sizes)),
        );
        let name =
            self.op(format_args!("memref.subview {source}{} : {vague} to {view}", window.text));
        self.write(Array { name, ty: view }, shape)
    }

    /// The indices, mask and attributes of a transfer whose vector runs along `dims` of `shape`.
    fn place(&mut self, shape: &[usize], dims: &[usize], lanes: &[usize]) -> (String, String) {
        let start = if self.dice.flip() {
            vec![0; shape.len()]
        } else {
            self.offsets(shape, &vec![1; shape.len()])
        };
        let fits =
            |at: usize| dims[at] >= shape.len() || start[dims[at]] + lanes[at] <= shape[dims[at]];
        let in_bounds =
            Vec::from_iter((0..dims.len()).map(|at| fits(at) && self.dice.below(4) > 0));
        let covered = Vec::from_iter(
            (0..shape.len()).filter_map(|dim| dims.iter().position(|&other| other == dim)),
        );
        let mask = if !covered.is_empty() && self.dice.one_in(4) {
            format!(", {}", self.mask(&picked(lanes, &covered)))
        } else {
            String::new()
        };
        (
            self.indices(&start),
            format!(
                "{mask} {{in_bounds = {in_bounds:?}, permutation_map = {}}}",
                map(shape.len(), dims)
            ),
        )
    }

    fn write(&mut self, dest: Array, shape: &[usize]) -> Array {
        let mut dims =
            if self.dice.flip() { self.order(shape.len()) } else { (0..shape.len()).collect() };
        dims.drain(..self.pick(&[0, 0, 1]).min(shape.len()));
        let lanes: Vec<_> =
            dims.iter().map(|&dim| self.pick(&[shape[dim], shape[dim], shape[dim], 2])).collect();
        let (value, (indices, rest)) = (self.vector(&lanes), self.place(shape, &dims, &lanes));
        let write = format!(
            "vector.transfer_write {value}, {}[{indices}]{rest} : {}, {}",
            dest.name,
            vector(&lanes),
            dest.ty
        );
        if dest.ty.starts_with("memref") {
            self.line(write);
            return dest;
        }
        Array { name: self.op(write), ty: dest.ty }
    }

    pub fn read(&mut self, lanes: &[usize]) -> String {
        let rank = (lanes.len() + self.dice.below(3)).saturating_sub(1);
        let mut dims = self.order(rank.max(lanes.len()));
        dims.truncate(lanes.len());
        let mut shape = self.shape(rank..rank + 1);
        for (&dim, &size) in dims.iter().zip(lanes).filter(|(dim, _)| **dim < rank) {
            shape[dim] = self.pick(&[size, size, size + 1, 2]);
        }
        let source = if self.dice.one_in(3) { self.memref(&shape) } else { self.tensor(&shape) };
        let (padding, (indices, rest)) = (self.scalar("i32"), self.place(&shape, &dims, lanes));
        self.op(format_args!(
            "vector.transfer_read {}[{indices}], {padding}{rest} : {}, {}",
            source.name,
            source.ty,
            vector(lanes)
        ))
    }

    pub fn print(&mut self, Array { name, ty }: &Array, shape: &[usize]) {
        let (zeros, padding) = (self.indices(&vec![0; shape.len()]), self.leaf("i32", 99));
        let all = self.op(format_args!(
            "vector.transfer_read {name}[{zeros}], {padding} : {ty}, {}",
            vector(shape)
        ));
        self.line(format_args!("vector.print {all} : {}", vector(shape)));
    }
}
