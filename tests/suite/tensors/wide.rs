//! Ops with many operands.

use veclift::{Jit, Tensor};

use super::generator::commas;
use crate::support::{BACKENDS, numbers};

const COUNT: usize = 100;

/// A call gives many tensors to a loop. Of each three, one stays, one is doubled where it lies and
/// one comes from the next three.
#[test]
fn each_of_many_values_keeps_its_position() {
    let list = |item: &dyn Fn(usize) -> String| commas((0..COUNT).map(item));
    let lines = |line: &dyn Fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    let source = |at: usize| if at % 3 == 2 { (at + 3) % COUNT } else { at };
    let types = list(&|_| "!t".into());
    let text = format!(
        "!t = tensor<2xi32>
         func.func private @many() -> ({types}) attributes {{no_inline}} {{
           {constants} return {made} : {types}
         }}
         func.func @main(%n: index) -> ({types}) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %first:{COUNT} = call @many() : () -> ({types})
           %last:{COUNT} = scf.for %i = %c0 to %n step %c1 iter_args({bound}) -> ({types}) {{
             {doublings} scf.yield {next} : {types}
           }}
           return {results} : {types}
         }}",
        constants = lines(&|at| format!("%k{at} = arith.constant dense<{at}> : !t\n")),
        made = list(&|at| format!("%k{at}")),
        bound = list(&|at| format!("%a{at} = %first#{at}")),
        doublings = lines(&|at| format!("%d{at} = arith.addi %a{at}, %a{at} : !t\n")),
        next = list(&|at| format!("%{}{}", if at % 3 == 1 { 'd' } else { 'a' }, source(at))),
        results = list(&|at| format!("%last#{at}")),
    );
    let mut expected: Vec<f64> = (0..COUNT).map(|at| at as f64).collect();
    for _ in 0..3 {
        let next = |at| expected[source(at)] * if at % 3 == 1 { 2.0 } else { 1.0 };
        expected = (0..COUNT).map(next).collect();
    }
    for backend in BACKENDS {
        let kernel = Jit::new().backend(backend).compile(&text).unwrap().function("main").unwrap();
        let results: Vec<Tensor> = kernel.call(3i64).unwrap();
        let found: Vec<f64> = results.iter().map(|result| numbers(result)[1]).collect();
        assert_eq!(found, expected, "{backend:?}");
    }
}

/// Each result doubles its own input, in place, and every other input is not read at all.
#[test]
fn a_generic_with_many_operands_pairs_them_up() {
    let list = |count, item: &dyn Fn(usize) -> String| commas((0..count).map(item));
    let lines = |count, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let types = |count| list(count, &|_| "!t".into());
    let text = format!(
        "!t = tensor<2xi32>
         func.func @main(%x: !t) -> ({results}) {{
           %empty = tensor.empty() : !t
           {sums}
           %r:{COUNT} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [\"parallel\"]}}
               ins({inputs} : {input_types}) outs({outputs} : {results}) {{
           ^bb0({elements}):
             {doublings} linalg.yield {doubled} : {scalars}
           }} -> ({results})
           return {returned} : {results}
         }}",
        results = types(COUNT),
        sums = lines(2 * COUNT, &|at| match at {
            0 => "%s0 = arith.addi %x, %x : !t\n".into(),
            _ => format!("%s{at} = arith.addi %s{}, %x : !t\n", at - 1),
        }),
        maps = list(3 * COUNT, &|_| "affine_map<(i) -> (i)>".into()),
        inputs = list(2 * COUNT, &|at| format!("%s{at}")),
        input_types = types(2 * COUNT),
        outputs = list(COUNT, &|_| "%empty".into()),
        elements = list(3 * COUNT, &|at| format!("%e{at}: i32")),
        doublings = lines(COUNT, &|at| format!("%d{at} = arith.addi %e{0}, %e{0} : i32\n", 2 * at)),
        doubled = list(COUNT, &|at| format!("%d{at}")),
        scalars = list(COUNT, &|_| "i32".into()),
        returned = list(COUNT, &|at| format!("%r#{at}")),
    );
    let expected: Vec<f64> = (0..COUNT).map(|at| 2.0 * (2 * at + 2) as f64).collect();
    for backend in BACKENDS {
        let kernel = Jit::new().backend(backend).compile(&text).unwrap().function("main").unwrap();
        let results: Vec<Tensor> = kernel.call(&[0i32, 1]).unwrap();
        let found: Vec<f64> = results.iter().map(|result| numbers(result)[1]).collect();
        assert_eq!(found, expected, "{backend:?}");
    }
}
