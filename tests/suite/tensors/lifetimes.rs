//! A buffer ends once nothing can reach it, and no sooner.

use std::fmt::Write;

use veclift::{Backend, Jit};
use veclift_dice::{Dice, for_each_seed};

use crate::support::BACKENDS;

/// A loop of this many iterations would pass the limit if each kept an array or a descriptor.
const TRIPS: i64 = 200;
const LIMIT: usize = 8 << 10;

/// `@step` reverses a tensor and adds 1, which needs a new buffer.
const PRELUDE: &str = "
    !t = tensor<256xi32>
    !m = memref<256xi32>
    func.func private @step(%x: !t) -> !t {
      %one = arith.constant 1 : i32
      %empty = tensor.empty() : !t
      %y = linalg.generic {
        indexing_maps = [affine_map<(i) -> (255 - i)>, affine_map<(i) -> (i)>],
        iterator_types = [\"parallel\"]
      } ins(%x : !t) outs(%empty : !t) {
      ^bb0(%a: i32, %o: i32):
        %v = arith.addi %a, %one : i32
        linalg.yield %v : i32
      } -> !t
      return %y : !t
    }";

/// Runs a `@main` with this body, which must count to `%n`.
fn counts_within_the_limit(functions: &str, body: &str) {
    let text = format!(
        "{PRELUDE} {functions}
         func.func @main(%n: index) -> i32 {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %zero = arith.constant 0 : i32
           %one = arith.constant 1 : i32
           %zeros = arith.constant dense<0> : !t
           {body}
         }}"
    );
    for backend in BACKENDS {
        let program = Jit::new().backend(backend).memory_limit(LIMIT).compile(&text).unwrap();
        let count = program.function("main").unwrap().call::<i32>(TRIPS);
        assert_eq!(count.unwrap(), TRIPS as i32, "{backend:?}");
    }
}

#[test]
fn a_loop_of_branches() {
    let body = "
          cf.br ^head(%c0, %zeros : index, !t)
        ^head(%i: index, %x: !t):
          %y = call @step(%x) : (!t) -> !t
          %more = arith.cmpi slt, %i, %n : index
          cf.cond_br %more, ^body, ^done
        ^body:
          %next = arith.addi %i, %c1 : index
          cf.br ^head(%next, %y : index, !t)
        ^done:
          %r = tensor.extract %x[%c0] : !t
          return %r : i32";
    counts_within_the_limit("", body);
}

#[test]
fn a_callee_that_returns_early() {
    let callee = "
        func.func private @step_unless(%x: !t, %skips: i1) -> !t {
          %y = call @step(%x) : (!t) -> !t
          cf.cond_br %skips, ^early, ^late(%y : !t)
        ^early:
          return %x : !t
        ^late(%z: !t):
          %same = arith.maxsi %z, %y : !t
          return %same : !t
        }";
    let body = "
        %trips = arith.addi %n, %c1 : index
        %last = scf.for %i = %c0 to %trips step %c1 iter_args(%x = %zeros) -> !t {
          %skips = arith.cmpi eq, %i, %c1 : index
          %y = func.call @step_unless(%x, %skips) : (!t, i1) -> !t
          scf.yield %y : !t
        }
        %r = tensor.extract %last[%c0] : !t
        return %r : i32";
    counts_within_the_limit(callee, body);
}

#[test]
fn the_buffer_of_an_inner_loop_s_result() {
    let body = "
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%count = %zero) -> i32 {
          %all = tensor.splat %count : !t
          %once = arith.minsi %n, %c1 : index
          %y = scf.for %j = %c0 to %once step %c1 iter_args(%x = %all) -> !t {
            %y = func.call @step(%x) : (!t) -> !t
            scf.yield %y : !t
          }
          %buffer = bufferization.to_buffer %y : !t to !m
          %next = memref.load %buffer[%i] : !m
          scf.yield %next : i32
        }
        return %r : i32";
    counts_within_the_limit("", body);
}

#[test]
fn an_alloca_that_a_branch_yields() {
    let body = "
        %outer = memref.alloc() : !m
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%count = %zero) -> i32 {
          %inner = memref.alloca() : !m
          %parity = arith.andi %i, %c1 : index
          %is_odd = arith.cmpi eq, %parity, %c1 : index
          %chosen = scf.if %is_odd -> !m {
            linalg.fill ins(%count : i32) outs(%inner : !m)
            scf.yield %inner : !m
          } else {
            linalg.fill ins(%count : i32) outs(%outer : !m)
            scf.yield %outer : !m
          }
          %old = memref.load %chosen[%i] : !m
          %next = arith.addi %old, %one : i32
          scf.yield %next : i32
        }
        return %r : i32";
    counts_within_the_limit("", body);
}

#[test]
fn an_unranked_tensor_through_a_loop_and_a_call() {
    let callee = "
        func.func private @any_step(%x: tensor<*xi32>) -> tensor<*xi32> attributes {no_inline} {
          %ranked = tensor.cast %x : tensor<*xi32> to !t
          %y = call @step(%ranked) : (!t) -> !t
          %unranked = tensor.cast %y : !t to tensor<*xi32>
          return %unranked : tensor<*xi32>
        }";
    let body = "
        %first = tensor.cast %zeros : !t to tensor<*xi32>
        %last = scf.for %i = %c0 to %n step %c1 iter_args(%x = %first) -> tensor<*xi32> {
          %y = func.call @any_step(%x) : (tensor<*xi32>) -> tensor<*xi32>
          scf.yield %y : tensor<*xi32>
        }
        %ranked = tensor.cast %last : tensor<*xi32> to !t
        %r = tensor.extract %ranked[%c0] : !t
        return %r : i32";
    counts_within_the_limit(callee, body);
}

/// Writes loops, branches and calls that pass three memrefs on in any order, or new ones. Each
/// holds a number in its first element, and a buffer that ended early would get another's.
struct Shuffler<'a> {
    dice: &'a mut Dice,
    text: String,
    functions: String,
    names: usize,
}

const THREE: &str = "!m, !m, !m";

impl Shuffler<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn value(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }

    fn pick(&mut self, pool: &[String]) -> String {
        self.dice.pick(pool)
    }

    fn three(&mut self, pool: &[String]) -> [String; 3] {
        [(); 3].map(|()| self.pick(pool))
    }

    fn first_of(&mut self, pool: &[String]) -> String {
        let memref = self.pick(pool);
        self.value(format!("memref.load {memref}[%c0] : !m"))
    }

    fn condition(&mut self, pool: &[String]) -> String {
        let number = self.first_of(pool);
        self.value(format!("arith.trunci {number} : i32 to i1"))
    }

    fn new_buffer(&mut self, pool: &[String]) -> String {
        let [a, b] = [(); 2].map(|()| self.first_of(pool));
        let sum = self.value(format!("arith.addi {a}, {b} : i32"));
        let number = self.value(format!("arith.addi {sum}, %one : i32"));
        let buffer = match self.dice.below(3) {
            0 => self.value("memref.alloc() : !m".into()),
            1 => self.value("memref.alloca() : !m".into()),
            _ => {
                let bytes = self.value("memref.alloc() : memref<1088xi8>".into());
                self.value(format!("memref.view {bytes}[%c64][] : memref<1088xi8> to !m"))
            }
        };
        self.line(format!("memref.store {number}, {buffer}[%c0] : !m"));
        buffer
    }

    /// Writes some ops, and gives three of the memrefs that are then in scope.
    fn ops(&mut self, pool: &mut Vec<String>, depth: usize) -> String {
        for _ in 0..self.dice.between(1, 3) {
            match self.dice.below(if depth == 0 { 3 } else { 8 }) {
                0 | 1 => {
                    let buffer = self.new_buffer(pool);
                    pool.push(buffer);
                }
                2 => {
                    let (condition, [a, b, _]) = (self.condition(pool), self.three(pool));
                    pool.push(self.value(format!("arith.select {condition}, {a}, {b} : !m")));
                }
                kind => {
                    let results = self.name();
                    self.control_flow(kind, &results, pool, depth - 1);
                    pool.extend((0..3).map(|at| format!("{results}#{at}")));
                }
            }
        }
        self.three(pool).join(", ")
    }

    fn control_flow(&mut self, kind: usize, results: &str, pool: &[String], depth: usize) {
        let [x, y, z] = self.three(pool);
        let [a, b, c, i] = [(); 4].map(|()| self.name());
        let carried = vec![a.clone(), b.clone(), c.clone()];
        let mut inner = [pool, &carried].concat();
        let parameters = format!("{a}: !m, {b}: !m, {c}: !m");
        let bindings = format!("{a} = {x}, {b} = {y}, {c} = {z}");
        match kind {
            3 => {
                self.line(format!("{results}:3 = scf.for {i} = %c0 to %c2 step %c1 iter_args({bindings}) -> ({THREE}) {{"));
                let next = self.ops(&mut inner, depth);
                self.line(format!("scf.yield {next} : {THREE} }}"));
            }
            4 => {
                let condition = self.condition(pool);
                self.line(format!("{results}:3 = scf.if {condition} -> ({THREE}) {{"));
                for end in ["} else {", "}"] {
                    let chosen = self.ops(&mut pool.to_vec(), depth);
                    self.line(format!("scf.yield {chosen} : {THREE} {end}"));
                }
            }
            5 => {
                self.line(format!("{results}:4 = scf.while ({bindings}, {i} = %true) : ({THREE}, i1) -> ({THREE}, i1) {{"));
                let passed = self.ops(&mut inner.clone(), depth);
                self.line(format!("scf.condition({i}) {passed}, %false : {THREE}, i1"));
                self.line(format!("}} do {{ ^bb0({parameters}, {i}: i1):"));
                let next = self.ops(&mut inner, depth);
                self.line(format!("scf.yield {next}, {i} : {THREE}, i1 }}"));
            }
            6 => {
                self.line(format!("{results}:3 = scf.execute_region -> ({THREE}) {{"));
                self.line(format!("cf.br ^head({x}, {y}, {z}, %true : {THREE}, i1)"));
                self.line(format!("^head({parameters}, {i}: i1):"));
                self.ops(&mut inner, depth);
                self.line(format!("cf.cond_br {i}, ^body, ^done\n^body:"));
                let next = self.ops(&mut inner.clone(), depth);
                self.line(format!("cf.br ^head({next}, %false : {THREE}, i1)\n^done:"));
                let last = self.ops(&mut inner, depth);
                self.line(format!("scf.yield {last} : {THREE} }}"));
            }
            _ => {
                let (callee, caller) = (i.replace('%', "@"), std::mem::take(&mut self.text));
                self.line(format!(
                    "func.func private {callee}({parameters}) -> ({THREE}) {{ {CONSTANTS}"
                ));
                let mut own = carried;
                let (early, condition) = (self.ops(&mut own, depth), self.condition(&own));
                self.line(format!("cf.cond_br {condition}, ^early, ^late"));
                self.line(format!("^early: return {early} : {THREE}\n^late:"));
                let late = self.ops(&mut own, depth);
                self.line(format!("return {late} : {THREE} }}"));
                self.functions += &std::mem::replace(&mut self.text, caller);
                self.line(format!(
                    "{results}:3 = func.call {callee}({x}, {y}, {z}) : ({THREE}) -> ({THREE})"
                ));
            }
        }
    }
}

const CONSTANTS: &str = "
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c64 = arith.constant 64 : index
    %one = arith.constant 1 : i32
    %true = arith.constant true
    %false = arith.constant false";

fn shuffle(dice: &mut Dice) -> String {
    let mut shuffler = Shuffler { dice, text: String::new(), functions: String::new(), names: 0 };
    let next = shuffler.ops(&mut ["%a", "%b", "%c"].map(String::from).into(), 2);
    let Shuffler { text, functions, .. } = shuffler;
    format!(
        "!m = memref<256xi32>
         {functions}
         func.func @main(%n: index) -> (i32, i32, i32) {{ {CONSTANTS}
           %m = memref.alloc() : !m
           memref.store %one, %m[%c0] : !m
           %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %m, %b = %m, %c = %m) -> ({THREE}) {{
             {text} scf.yield {next} : {THREE}
           }}
           %x = memref.load %r#0[%c0] : !m
           %y = memref.load %r#1[%c0] : !m
           %z = memref.load %r#2[%c0] : !m
           return %x, %y, %z : i32, i32, i32
         }}"
    )
}

#[test]
fn buffers_that_are_passed_on_at_random() {
    for_each_seed(40, check);
}

pub fn check(dice: &mut Dice) {
    let text = shuffle(dice);
    dice.show(&text);
    let compiled = dice.pick(&[Backend::Cranelift, Backend::Auto]);
    let [expected, found] = [Backend::Interp, compiled].map(|backend| {
        let program = Jit::new().backend(backend).memory_limit(64 << 10).compile(&text);
        let numbers = program.and_then(|it| it.function("main")?.call::<(i32, i32, i32)>(TRIPS));
        numbers.unwrap_or_else(|error| panic!("{backend:?}: {error}"))
    });
    assert_eq!(found, expected, "{compiled:?}");
}
