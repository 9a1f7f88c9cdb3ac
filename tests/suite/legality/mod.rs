//! For each condition of collapsing and vectorizing, an op that comes out wrong without it.

mod collapse;
mod vectorize;

use veclift::{Backend, Jit};

use crate::random::{Case, Input, Number, Side};

/// A body whose result tells in which order the steps were taken.
const ORDERED: &str = "%three = arith.constant 3 : i32
                       %scaled = arith.muli %y, %three : i32
                       %r = arith.addi %scaled, %x : i32";

/// One `linalg.generic` on arguments `%a0`, `%a1` and so on.
#[derive(Clone, Default)]
struct Generic {
    /// For each loop, its letter: in capitals if it is called a reduction.
    loops: &'static str,
    arguments: Vec<(String, Input)>,
    /// An argument's position and its indices, for the inputs and for the outputs.
    operands: [Vec<(usize, &'static str)>; 2],
    /// The elements are `%x` and `%w` for the inputs, and `%y` and `%z` for the outputs. The new ones
    /// are `%r` and `%s`.
    body: String,
    step: Option<String>,
}

impl Generic {
    fn over(loops: &'static str) -> Self {
        Self { loops, ..Self::default() }
    }

    /// Adds an argument of whole numbers from -9 to 9. Its type has a `?` where `shape` is dynamic.
    fn argument(self, ty: &str, shape: &[usize]) -> Self {
        self.strided(ty, shape, &Input::row_major(shape))
    }

    fn strided(mut self, ty: &str, shape: &[usize], strides: &[isize]) -> Self {
        let number = if ty.contains("f32") { Number::F32 } else { Number::I32 };
        let input = Input::random(number, shape, strides.into(), 9, self.arguments.len() as u64);
        self.arguments.push((ty.into(), input));
        self
    }

    /// Gives the last argument other values, repeated as far as needed.
    fn holding(mut self, values: &[i64]) -> Self {
        let old = &mut self.arguments.last_mut().unwrap().1.values;
        *old = values.iter().copied().cycle().take(old.len()).collect();
        self
    }

    /// Makes the last argument an input.
    fn read(mut self, indices: &'static str) -> Self {
        self.operands[0].push((self.arguments.len() - 1, indices));
        self
    }

    fn written(mut self, indices: &'static str) -> Self {
        self.operands[1].push((self.arguments.len() - 1, indices));
        self
    }

    fn body(self, body: &str) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Tries the op under a schedule of one step on `%op`, too.
    fn scheduled(&self, step: &str) -> Self {
        Self { step: Some(step.into()), ..self.clone() }
    }

    fn case(&self) -> Case {
        let list = |items: Vec<String>| items.join(", ");
        let ty = |&(at, _): &(usize, _)| self.arguments[at].0.clone();
        let element = |&(at, _): &(usize, _)| self.arguments[at].1.number.name;
        let [inputs, outputs] = &self.operands;
        let dims = list(self.loops.to_lowercase().chars().map(String::from).collect());
        let map = |(_, indices): &(_, &str)| format!("affine_map<({dims}) -> ({indices})>");
        let maps = list(inputs.iter().chain(outputs).map(map).collect());
        let kind = |dim: char| if dim.is_uppercase() { "\"reduction\"" } else { "\"parallel\"" };
        let kinds = list(self.loops.chars().map(|dim| kind(dim).into()).collect());
        let [ins, outs] = self.operands.each_ref().map(|operands| {
            let names = list(operands.iter().map(|(at, _)| format!("%a{at}")).collect());
            format!("{names} : {}", list(operands.iter().map(ty).collect()))
        });
        let named = ["x", "w"].iter().zip(inputs).chain(["y", "z"].iter().zip(outputs));
        let elements = list(named.map(|(name, it)| format!("%{name}: {}", element(it))).collect());
        let yields = ["%r", "%s"][..outputs.len()].join(", ");
        let yielded = list(outputs.iter().map(|output| element(output).into()).collect());
        let mut tensors: Vec<_> = outputs.iter().map(ty).collect();
        tensors.retain(|ty| ty.starts_with("tensor"));
        let results = list((0..tensors.len()).map(|at| format!("%new{at}")).collect());
        let (defined, types, returned) = match list(tensors) {
            none if none.is_empty() => Default::default(),
            types => {
                (format!("{results} = "), format!("-> ({types})"), format!("{results} : {types}"))
            }
        };
        let parameter = |(at, (ty, _)): (usize, &(String, _))| format!("%a{at}: {ty}");
        let text = format!(
            "func.func @kernel({}) {types} {{
               {defined}linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
                   ins({ins}) outs({outs}) attrs = {{outer}} {{
               ^bb0({elements}):
                 {}
                 linalg.yield {yields} : {yielded}
               }} {types}
               return {returned}
             }}\n",
            list(self.arguments.iter().enumerate().map(parameter).collect()),
            self.body
        );
        let schedule = self.step.as_ref().map(|step| {
            format!(
                "!any = !transform.any_op
                 module attributes {{transform.with_named_sequence}} {{
                   transform.named_sequence @__transform_main(%root: !any) {{
                     %op = transform.structured.match attributes {{outer}} in %root : (!any) -> !any
                     {step}
                     transform.yield
                   }}
                 }}"
            )
        });
        let inputs = self.arguments.iter().map(|(_, input)| input.clone()).collect();
        Case { text, inputs, schedule, tolerance: 0.0, points: 0 }
    }

    /// Every pass and both back ends give what the interpreter gives, to the bit.
    #[track_caller]
    fn keeps_its_meaning(&self) {
        self.keeps_its_meaning_with(Jit::new());
    }

    #[track_caller]
    fn keeps_its_meaning_with(&self, jit: Jit) {
        let case = self.case();
        case.check(&jit, Side::End).unwrap_or_else(|why| panic!("{why}\n{case}"));
        if let Some(schedule) = &case.schedule {
            // The interpreter reports a stray access that compiled code gets away with.
            let program = jit.backend(Backend::Interp).compile(&case.text).unwrap();
            let kernel = program.schedule(schedule).unwrap().function("kernel").unwrap();
            let checked = case.check_kernel(&kernel, Side::End, &case.reference().unwrap());
            checked.unwrap_or_else(|why| panic!("{why}\n{case}"));
        }
    }

    /// The text after one pass, or after the schedule.
    fn after(&self, pass: &str) -> veclift::Result<String> {
        let case = self.case();
        let program = Jit::new().compile(&case.text).unwrap();
        let program = case.schedule.map_or(program.clone(), |text| program.schedule(text).unwrap());
        Ok(program.run_passes(&[pass])?.to_string())
    }

    #[track_caller]
    fn is_refused(&self, reason: &str) {
        let error = self.after("transform").expect_err("a refusal");
        assert!(error.to_string().contains(reason), "{error}");
    }
}
