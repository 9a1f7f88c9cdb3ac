//! Random programs. Each has a few places, so that its accesses often meet.

use std::fmt::Write;

use veclift_dice::Dice;

use super::views::{Base, Place, View, Window, list, shaped};

const TENSOR: &str = "tensor<6x8xi32>";
const MATRIX: &str = "memref<6x8xi32, strided<[8, 1], offset: 0>>";

/// `p` and `q` for indices, `n` and `m` for trip counts, and the row at which `%b` starts.
pub fn parameters(dice: &mut Dice) -> [i32; 5] {
    let trips = dice.pick(&[-1, 0, 1, 2, 3, 3]);
    [
        dice.below(3) as i32,
        dice.below(3) as i32,
        trips,
        dice.below(3) as i32,
        dice.pick(&[0, 1, 5, 6, 6]),
    ]
}

pub fn generate(dice: &mut Dice) -> String {
    let state =
        State { sum: "%zero".into(), tensors: ["%t".into(), "%u".into()], memref: "%a".into() };
    let mut kernel = Kernel {
        dice,
        text: String::new(),
        names: 0,
        places: vec![],
        loops: vec![],
        stale: vec![],
        state,
    };
    kernel.declare_places();
    kernel.statements(0..3);
    kernel.repeat();
    kernel.statements(0..3);
    let Kernel { text: body, state: State { sum, tensors: [t, u], .. }, .. } = kernel;
    let constants =
        list((0..=16).map(|number| format!("%c{number} = arith.constant {number} : index")), "\n");
    let a = dice.pick(&["%top", "%top", "%top", "%g"]);
    let b = dice.pick(&["%moved", "%moved", "%moved", "%g_anywhere"]);
    let far = if dice.one_in(30) { "%beyond, %beyond" } else { "%c0, %beyond" };
    let skeleton = include_str!("skeleton.mlir.in");
    let holes = [
        ("CONSTANTS", &*constants),
        ("BODY", &body),
        ("RESULTS", &format!("{t}, {u}, {sum}")),
        ("BUFFERS", &format!("{a}, {b}")),
        ("FAR", far),
    ];
    holes.iter().fold(skeleton.into(), |text: String, (hole, filling)| text.replace(hole, filling))
}

/// What every region passes on.
#[derive(Clone)]
struct State {
    /// A hash of all that was observed.
    sum: String,
    tensors: [String; 2],
    memref: String,
}

struct Kernel<'a> {
    dice: &'a mut Dice,
    text: String,
    names: usize,
    places: Vec<Place>,
    /// The induction variables in scope, and whether their loop runs only if `%n` is positive.
    loops: Vec<(String, bool)>,
    /// Earlier versions of the first tensor that are in scope.
    stale: Vec<String>,
    state: State,
}

impl Kernel<'_> {
    fn one_in(&mut self, cases: usize) -> bool {
        self.dice.one_in(cases)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.dice.pick(choices)
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{}{line}", "  ".repeat(self.loops.len() + 1)).unwrap();
    }

    fn value(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }

    fn declare_places(&mut self) {
        let all = [
            "%a",
            "%a",
            "%b",
            "%b",
            "%own",
            "%own",
            "%g",
            "%selected",
            "%branched",
            "%returned",
            "%carried",
        ];
        let roots = [self.pick(&all), self.pick(&all)];
        let tensor_share = self.pick(&[0, 0, 0, 2, 4, 4]);
        for _ in 0..self.dice.between(1, 4) {
            let earlier = self.places.last().cloned();
            let base = match earlier {
                Some(earlier) if self.one_in(3) => {
                    self.places.push(earlier.twin(self.dice));
                    continue;
                }
                Some(earlier) if self.one_in(3) => earlier.base,
                _ if self.dice.below(4) < tensor_share => {
                    let window = self.dice.flip().then(|| Window::random(self.dice, &[6, 8], true));
                    Base::Tensor(self.one_in(5).into(), window)
                }
                _ => {
                    let root = self.pick(&roots);
                    Base::Memref(self.view_of(root))
                }
            };
            self.places.push(Place::random(self.dice, base));
        }
        if self.one_in(6) {
            let view =
                View { shape: vec![2, 3], strides: vec![3, 1], ..View::matrix("%small", Some(0)) };
            let (indices, lanes) = (vec!["%c0".into(); 2], vec![(0, 2, true), (1, 3, true)]);
            let whole = Place { base: Base::Memref(view), indices, lanes, mask: None };
            let twin = self.one_in(3).then(|| whole.twin(self.dice));
            self.places.extend(twin.into_iter().chain([whole]));
        }
    }

    fn view_of(&mut self, root: &str) -> View {
        let mut view = View::matrix(root, (root != "%b").then_some(0));
        let op = match root {
            "%selected" => format!("arith.select %flag, %own, %g : {MATRIX}"),
            "%branched" => format!(
                "scf.if %flag -> {MATRIX} {{ scf.yield %a : {MATRIX} }} else {{ scf.yield %own : {MATRIX} }}"
            ),
            "%returned" => format!("func.call @identity(%own) : ({MATRIX}) -> {MATRIX}"),
            "%carried" => return view,
            _ => String::new(),
        };
        if !op.is_empty() {
            view.name = self.value(op);
        }
        for _ in 0..self.pick(&[0, 0, 1, 1, 2]) {
            let name = self.name();
            let (derived, line) = view.derive(self.dice, name);
            self.line(line);
            view = derived;
        }
        view
    }

    fn statements(&mut self, count: std::ops::Range<usize>) {
        for _ in 0..self.dice.between(count.start, count.end - 1) {
            let place = self.pick(&self.places.clone());
            match self.dice.below(40) {
                0..16 => self.update(&place),
                16..22 => {
                    let value = self.read(&place, None);
                    self.observe(&place, &value);
                }
                22..28 => {
                    let value = self.fresh(&place);
                    self.write(&place, &value, None);
                }
                28..32 if self.loops.len() < 3 => self.repeat(),
                32..35 if self.loops.len() < 3 => self.branch(),
                35..38 => self.use_whole(&place),
                _ => {}
            }
        }
    }

    fn update(&mut self, place: &Place) {
        let slice = self.slice(place, false);
        let old = self.read(place, slice.clone());
        if self.one_in(4) {
            self.observe(place, &old);
        }
        if self.one_in(4) {
            self.statements(1..2);
        }
        let (fresh, op) = (self.fresh(place), self.pick(&["addi", "muli", "xori"]));
        let new = if self.one_in(10) {
            old
        } else {
            self.value(format!("arith.{op} {old}, {fresh} : {}", place.value_type()))
        };
        self.write(place, &new, slice);
    }

    fn fresh(&mut self, place: &Place) -> String {
        let scalar = match self.dice.below(5) {
            0 => self.state.sum.clone(),
            1 => "%three".into(),
            2 if self.loops.iter().any(|around| around.1) => {
                self.value("arith.divsi %big, %divisor : i32".into())
            }
            _ => {
                let index = self.resolve("inner");
                let index = self.value(format!("arith.index_cast {index} : index to i32"));
                self.value(format!("arith.addi {index}, %big : i32"))
            }
        };
        if place.lanes.is_empty() {
            return scalar;
        }
        let (ty, weights) = (place.value_type(), self.weights(place));
        let spread = self.value(format!("vector.broadcast {scalar} : i32 to {ty}"));
        self.value(format!("arith.muli {spread}, {weights} : {ty}"))
    }

    /// A vector whose lanes all differ.
    fn weights(&mut self, place: &Place) -> String {
        let row = |first: i64, count: i64| {
            format!("[{}]", list((0..count).map(|at| first + 2 * at), ", "))
        };
        let elements = match place.shape()[..] {
            [rows, columns] => {
                format!("[{}]", list((0..rows).map(|at| row(3 + 8 * at, columns)), ", "))
            }
            ref shape => row(3, shape[0]),
        };
        self.value(format!("arith.constant dense<{elements}> : {}", place.value_type()))
    }

    fn observe(&mut self, place: &Place, value: &str) {
        let mut value = value.to_owned();
        if !place.lanes.is_empty() {
            let (ty, weights) = (place.value_type(), self.weights(place));
            let weighted = self.value(format!("arith.muli {value}, {weights} : {ty}"));
            let dims = list(0..place.lanes.len(), ", ");
            value = self.value(format!(
                "vector.multi_reduction <add>, {weighted}, %zero [{dims}] : {ty} to i32"
            ));
        }
        let scaled = self.value(format!("arith.muli {}, %three : i32", self.state.sum));
        self.state.sum = self.value(format!("arith.addi {scaled}, {value} : i32"));
    }

    fn resolve(&self, index: &str) -> String {
        let variable = |around: Option<&(String, bool)>| {
            around.map_or("%c0".into(), |around| around.0.clone())
        };
        match index {
            "inner" => variable(self.loops.last()),
            "outer" => variable(self.loops.first()),
            "far" if self.loops.iter().any(|around| around.1) => "%far".into(),
            "far" => "%c0".into(),
            _ => index.into(),
        }
    }

    /// The tensor that a place lies in, or the slice of it.
    fn slice(&mut self, place: &Place, may_be_stale: bool) -> Option<String> {
        let Base::Tensor(which, window) = &place.base else { return None };
        let mut tensor = self.state.tensors[*which].clone();
        if may_be_stale && !self.stale.is_empty() && self.one_in(4) {
            tensor = self.pick(&self.stale.clone());
        }
        Some(window.as_ref().map_or(tensor.clone(), |window| {
            self.value(format!(
                "tensor.extract_slice {tensor}{} : {TENSOR} to {}",
                window.text(),
                window.tensor_type()
            ))
        }))
    }

    /// `base[indices]`, the base's type, and the mask.
    fn address(
        &mut self,
        place: &Place,
        tensor: Option<String>,
    ) -> (String, String, Option<String>) {
        let (base, ty) = match &place.base {
            Base::Memref(view) if view.name == "%carried" => (self.state.memref.clone(), view.ty()),
            Base::Memref(view) if view.name == "%small" => {
                (view.name.clone(), shaped("memref", &view.shape, "i32"))
            }
            Base::Memref(view) => (view.name.clone(), view.ty()),
            Base::Tensor(_, window) => {
                (tensor.unwrap(), window.as_ref().map_or(TENSOR.into(), Window::tensor_type))
            }
        };
        let mask = place.mask.map(|bound| {
            let bounds = list(place.lanes.iter().map(|_| self.resolve(bound)), ", ");
            self.value(format!("vector.create_mask {bounds} : {}", place.mask_type()))
        });
        (
            format!(
                "{base}[{}]",
                list(place.indices.iter().map(|index| self.resolve(index)), ", ")
            ),
            ty,
            mask,
        )
    }

    fn read(&mut self, place: &Place, slice: Option<String>) -> String {
        let slice = slice.or_else(|| self.slice(place, true));
        let scalar_op = if slice.is_some() { "tensor.extract" } else { "memref.load" };
        let (address, ty, mask) = self.address(place, slice);
        if place.lanes.is_empty() {
            return self.value(format!("{scalar_op} {address} : {ty}"));
        }
        let sum = self.state.sum.clone();
        let (padding, vector) =
            (self.pick(&["%three", "%three", "%three", "%big", &sum]), place.value_type());
        let read = |mask| {
            format!(
                "vector.transfer_read {address}, {padding}{mask} {} : {ty}, {vector}",
                place.attributes()
            )
        };
        let op = match mask {
            Some(mask) if self.one_in(3) => format!(
                "vector.mask {mask} {{ {} }} : {} -> {vector}",
                read(String::new()),
                place.mask_type()
            ),
            _ => read(mask.map_or(String::new(), |mask| format!(", {mask}"))),
        };
        self.value(op)
    }

    fn write(&mut self, place: &Place, value: &str, slice: Option<String>) {
        let is_window = matches!(place.base, Base::Tensor(_, Some(_)));
        let slice =
            slice.filter(|_| is_window || self.one_in(12)).or_else(|| self.slice(place, false));
        let (address, ty, mask) = self.address(place, slice);
        let mask = mask.map_or(String::new(), |mask| format!(", {mask}"));
        let op = match (&place.base, &place.lanes[..]) {
            (Base::Memref(_), []) => format!("memref.store {value}, {address} : {ty}"),
            (Base::Tensor(..), []) => format!("tensor.insert {value} into {address} : {ty}"),
            _ => format!(
                "vector.transfer_write {value}, {address}{mask} {} : {}, {ty}",
                place.attributes(),
                place.value_type()
            ),
        };
        let Base::Tensor(which, window) = &place.base else { return self.line(op) };
        let mut tensor = self.value(op);
        if let Some(window) = window {
            let whole = &self.state.tensors[*which];
            tensor = self.value(format!(
                "tensor.insert_slice {tensor} into {whole}{} : {ty} into {TENSOR}",
                window.text()
            ));
        }
        let old = std::mem::replace(&mut self.state.tensors[*which], tensor);
        self.stale.push(old);
    }

    /// Something other than an access to a few known elements.
    fn use_whole(&mut self, place: &Place) {
        let [t, u] = self.state.tensors.clone();
        match (&place.base, self.dice.below(4)) {
            (Base::Memref(_), 0) => self.line("func.call @change_global() : () -> ()".into()),
            (Base::Memref(view), 1) if !["%carried", "%small"].contains(&&*view.name) => {
                self.line(format!(
                    "linalg.fill ins({} : i32) outs({} : {})",
                    self.state.sum,
                    view.name,
                    view.ty()
                ));
            }
            (Base::Memref(_), 2) => {
                let buffer = self.pick(&["%a", "%own"]);
                self.line(format!("func.call @change({buffer}) : ({MATRIX}) -> ()"));
            }
            (Base::Memref(_), _) => self.state.memref = self.pick(&["%a", "%own", "%g"]).into(),
            (Base::Tensor(..), 0) => self.state.tensors = [u, t],
            (Base::Tensor(..), 1) => {
                self.state.tensors[0] = self.value(format!("arith.addi {t}, {t} : {TENSOR}"))
            }
            (Base::Tensor(..), _) => {
                self.state.tensors[1] = self.value(format!("arith.xori {t}, {u} : {TENSOR}"))
            }
        }
    }

    fn branch(&mut self) {
        let index = self.pick(&["inner", "inner", "%p"]);
        let condition = self.value(format!("arith.cmpi ne, {}, %c1 : index", self.resolve(index)));
        let (results, before) = (self.name(), self.state.clone());
        self.line(format!(
            "{results}:4 = scf.if {condition} -> (i32, {TENSOR}, {TENSOR}, {MATRIX}) {{"
        ));
        self.region("scf", 1..3);
        self.state = before;
        self.line("} else {".into());
        let count = self.pick(&[0..1, 0..1, 1..2]);
        self.region("scf", count);
        self.close(&results);
    }

    fn repeat(&mut self) {
        let (results, variable) = (self.name(), self.name());
        let (dialect, range) = self.pick(&[
            ("scf", "%c0 to %n step %c1"),
            ("scf", "%c0 to %n step %c2"),
            ("scf", "%m to %n step %c1"),
            ("scf", "%c0 to %m step %c1"),
            ("scf", "%c0 to %c3 step %c1"),
            ("scf", "%c1 to %c3 step %c1"),
            ("affine", "0 to %n"),
            ("affine", "0 to 3"),
        ]);
        let inner =
            State { sum: self.name(), tensors: [self.name(), self.name()], memref: self.name() };
        let outer = std::mem::replace(&mut self.state, inner.clone());
        let pairs = inner.values().into_iter().zip(outer.values());
        let carried = list(pairs.map(|(argument, init)| format!("{argument} = {init}")), ", ");
        self.line(format!("{results}:4 = {dialect}.for {variable} = {range} iter_args({carried}) -> (i32, {TENSOR}, {TENSOR}, {MATRIX}) {{"));
        self.loops.push((variable, range.contains("%n")));
        if self.loops.len() == 1 && self.one_in(4) {
            self.repeat();
            self.region(dialect, 0..2);
        } else {
            self.region(dialect, 1..5);
        }
        self.loops.pop();
        self.close(&results);
    }

    fn region(&mut self, dialect: &str, count: std::ops::Range<usize>) {
        let in_scope = self.stale.len();
        self.statements(count);
        self.stale.truncate(in_scope);
        self.line(format!(
            "{dialect}.yield {} : i32, {TENSOR}, {TENSOR}, {MATRIX}",
            list(self.state.values(), ", ")
        ));
    }

    fn close(&mut self, results: &str) {
        self.line("}".into());
        let [sum, t, u, memref] = [0, 1, 2, 3].map(|at| format!("{results}#{at}"));
        self.state = State { sum, tensors: [t, u], memref };
    }
}

impl State {
    fn values(&self) -> [&str; 4] {
        [&self.sum, &self.tensors[0], &self.tensors[1], &self.memref]
    }
}
