//! What no program's output can show.

use std::fmt::Write;

use veclift_ir::dialect::{memref, scf, veclift};
use veclift_ir::{Module, OpId, Rewriter, parse, verify};

use super::access::Access;

/// A function of `%m`, `%t`, `%p` and `%n` after hoisting, and its one loop.
fn hoisted(body: &str) -> (Module, OpId) {
    let text = format!(
        "func.func @f(%m: memref<?x?xi32>, %t: tensor<?x?xi32>, %p: index, %n: index, %x: i32) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           {body}
           return
         }}"
    );
    let mut module = parse(&text).unwrap();
    let root = module.root();
    super::hoist(&mut Rewriter::new(&mut module), root);
    verify(&module).unwrap();
    let target = module.nested_of::<scf::For>(root)[0];
    (module, target)
}

/// A search that compared all pairs would run out of steps here, and leave some in the loop.
#[test]
fn thousands_of_tiles_leave_one_loop() {
    for (base, ty) in [("%m", "memref<?x?xi32>"), ("%t0", "tensor<?x?xi32>")] {
        let mut body =
            "%r = scf.for %i = %c0 to %n step %c1 iter_args(%t0 = %t) -> tensor<?x?xi32> {"
                .to_owned();
        let mut base = base.to_owned();
        for tile in 0..1200 {
            let (row, column) = (tile * 7 % 40, tile / 40 * 4);
            let place = format!("{base}[%row{tile}, %column{tile}]");
            let result = if base == "%m" { String::new() } else { format!("%t{} =", tile + 1) };
            writeln!(
                body,
                "%row{tile} = arith.constant {row} : index
                 %column{tile} = affine.apply affine_map<()[p] -> (p + {column})>()[%p]
                 %old{tile} = vector.transfer_read {place}, %x : {ty}, vector<4xi32>
                 %new{tile} = arith.muli %old{tile}, %old{tile} : vector<4xi32>
                 {result} vector.transfer_write %new{tile}, {place} : vector<4xi32>, {ty}"
            )
            .unwrap();
            base = result.strip_suffix(" =").map_or(base, str::to_owned);
        }
        let last = if base == "%m" { "%t0" } else { &base };
        let (module, target) = hoisted(&format!("{body} scf.yield {last} : tensor<?x?xi32> }}"));
        assert!(!module.any_nested(target, &mut |op| Access::of(&module, op).is_some()));
    }
}

/// A loop that checks `condition`, and then adds to `%m[%p, %p]`.
fn checked_pair(condition: &str) -> (Module, OpId) {
    hoisted(&format!(
        r#"scf.for %i = %c0 to %n step %c1 {{
             %holds = arith.cmpi ult, {condition} : index
             "veclift.check"(%holds) {{message = "given"}} : (i1) -> ()
             %old = memref.load %m[%p, %p] : memref<?x?xi32>
             %new = arith.addi %old, %x : i32
             memref.store %new, %m[%p, %p] : memref<?x?xi32>
           }}"#
    ))
}

/// The messages of the checks that run before the hoisted load, and only if that does.
fn checks_of_the_load(module: &Module, target: OpId) -> Vec<&str> {
    let load = module.nested_of::<memref::Load>(module.root())[0];
    assert!(!module.contains(target, load) && module.is::<scf::If>(module.parent(load).unwrap()));
    let earlier = std::iter::successors(module.previous(load), |&op| module.previous(op));
    earlier.filter_map(|op| Some(&*module.get::<veclift::Check>(op)?.message)).collect()
}

#[test]
fn an_invariant_check_leaves_ahead_of_its_access() {
    let (module, target) = checked_pair("%p, %n");
    assert_eq!(checks_of_the_load(&module, target), ["given"]);
}

#[test]
fn an_access_that_passes_a_check_gets_its_own() {
    let (module, target) = checked_pair("%i, %p");
    let checks = checks_of_the_load(&module, target);
    assert!(checks.len() >= 2 && checks.iter().all(|message| message.contains("out of bounds")));
}

/// Whether the write of a pair in `body`'s inner loop left it, but only under a test that it runs.
fn is_guarded(body: &str) -> bool {
    let (module, target) = hoisted(body);
    let write = module.next(target).and_then(|op| Access::of(&module, op));
    assert!(write.is_some_and(|access| access.writes));
    module.is::<scf::If>(module.parent(target).unwrap())
}

#[test]
fn a_write_back_without_a_guard_can_neither_fail_nor_race() {
    let buffer = "%own = memref.alloc() : memref<3xi32>";
    let pair = |lanes: usize| {
        format!(
            "scf.for %i = %c0 to %n step %c1 {{
               %old = vector.transfer_read %own[%c1], %x : memref<3xi32>, vector<{lanes}xi32>
               %new = arith.muli %old, %old : vector<{lanes}xi32>
               vector.transfer_write %new, %own[%c1] {{in_bounds = [true]}}
                   : vector<{lanes}xi32>, memref<3xi32>
             }}"
        )
    };
    assert!(!is_guarded(&format!("{buffer} {}", pair(2))));
    assert!(is_guarded(&format!("{buffer} {}", pair(3))));
    assert!(!is_guarded(&format!("scf.forall (%j) in (2) {{ {buffer} {} }}", pair(2))));
    assert!(is_guarded(&format!("{buffer} scf.forall (%j) in (2) {{ {} }}", pair(2))));
}
