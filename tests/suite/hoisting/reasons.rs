//! What `explain` says about accesses that stay, about parallel loops that run serially, and about
//! the loops of the machine code.

use veclift::{Backend, Jit, Remark};

/// The remarks of `pass` on a function with this body.
fn remarks(pass: &str, body: &str) -> (String, Vec<Remark>) {
    let text = format!(
        "memref.global @state : memref<64xi32> = dense<0>
         func.func private @recurse(%n: index) {{
           affine.for %i = 0 to %n {{ func.call @recurse(%i) : (index) -> () }}
           return
         }}
         func.func @main(%m: memref<64xi32>, %t: tensor<64xi32>, %grid: memref<?x?xi32>,
                         %p: index, %q: index, %n: index, %x: i32) -> tensor<64xi32> {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c4 = arith.constant 4 : index
           %g = memref.get_global @state : memref<64xi32>
           {body}
           return {} : tensor<64xi32>
         }}",
        if body.contains("%result") { "%result" } else { "%t" }
    );
    let kernel = Jit::new().compile(&text).and_then(|program| program.function("main"));
    let mut remarks = kernel.unwrap_or_else(|error| panic!("{error}")).report().unwrap().remarks;
    remarks.retain(|remark| remark.pass == pass);
    (text, remarks)
}

/// Requires a refusal with these words, whose first note points at the line marked `<- culprit`.
#[track_caller]
fn refused(pass: &str, words: &str, body: &str) {
    let (text, remarks) = remarks(pass, body);
    let culprit = text.lines().position(|line| line.contains("<- culprit")).unwrap() + 1;
    let fits = |remark: &Remark| {
        !remark.applied && remark.to_string().contains(words) && remark.notes[0].0.line() == culprit
    };
    assert!(remarks.iter().any(fits), "{remarks:#?}");
}

/// A loop that updates `buffer[%p]`, between two other statements.
fn pair_on(buffer: &str, before: &str, after: &str) -> String {
    format!(
        "scf.for %i = %c0 to %n step %c1 {{
           {before}
           %old = memref.load {buffer}[%p] : memref<64xi32>
           %new = arith.muli %old, %x : i32
           memref.store %new, {buffer}[%p] : memref<64xi32>
           {after}
         }}"
    )
}

#[test]
fn a_refusal_names_the_op_in_the_way() {
    let other = "memref.store %x, %m[%i] : memref<64xi32> // <- culprit";
    refused("hoist", "may touch the same elements", &pair_on("%m", "", other));
    let conditional = "%odd = arith.index_cast %i : index to i1
                       scf.if %odd { memref.store %x, %m[%p] : memref<64xi32> } // <- culprit";
    refused("hoist", "does not run once in every iteration", &pair_on("%m", "", conditional));
    let call = "func.call @recurse(%i) : (index) -> () // <- culprit";
    refused("hoist", "a call may touch the buffer", &pair_on("%g", "", call));
    let print = "vector.print %i : index // <- culprit";
    refused("hoist", "cannot pass a print", &pair_on("%m", print, ""));
    let broken = "%result = scf.for %i = %c0 to %n step %c1 iter_args(%u = %t) -> tensor<64xi32> {
                    %v = tensor.insert %x into %u[%p] : tensor<64xi32>
                    %w = arith.addi %v, %v : tensor<64xi32> // <- culprit
                    scf.yield %w : tensor<64xi32>
                  }";
    refused("hoist", "no chain of partial updates", broken);
}

#[test]
fn a_move_names_its_loop() {
    let (text, remarks) = remarks("hoist", &pair_on("%m", "", ""));
    let line = |words| text.lines().position(|line| line.contains(words)).unwrap() + 1;
    for (op, words) in [("memref.load", "before the loop"), ("memref.store", "after the loop")] {
        let remark = remarks.iter().find(|remark| remark.message.contains(op)).unwrap();
        assert!(remark.applied && remark.message.contains(words), "{remark}");
        assert_eq!(remark.location.as_ref().unwrap().line(), line(op));
        assert_eq!(remark.notes[0].0.line(), line("scf.for"));
    }
}

/// A forall in which iteration `%i, %j` stores `lanes` elements at `index`.
fn forall(index: &str, lanes: usize) -> String {
    format!(
        "%v = vector.broadcast %x : i32 to vector<{lanes}xi32>
         scf.forall (%i, %j) in (4, 2) {{
           %at = affine.apply affine_map<(i, j) -> ({index})>(%i, %j)
           vector.store %v, %m[%at] : memref<64xi32>, vector<{lanes}xi32> // <- culprit
         }}"
    )
}

#[test]
fn iterations_that_may_meet_run_serially() {
    for (index, lanes) in [("i", 1), ("i + j", 1), ("i * 8 + j * 4", 5), ("i * 7 + j * 4", 4)] {
        refused("parallelize", "another iteration may touch", &forall(index, lanes));
    }
    let neighbour = "scf.forall (%i) in (%n) {
                       %next = arith.addi %i, %c1 : index
                       %y = memref.load %m[%next] : memref<64xi32>
                       memref.store %y, %m[%i] : memref<64xi32> // <- culprit
                     }";
    refused("parallelize", "another iteration may touch", neighbour);
    refused(
        "parallelize",
        "keep its order",
        "scf.forall (%i) in (4) { vector.print %i : index } // <- culprit",
    );
}

#[test]
fn iterations_with_their_own_tiles_stay_parallel() {
    let ragged = "%rows = memref.dim %grid, %c0 : memref<?x?xi32>
                  %share = arith.ceildivsi %rows, %c4 : index
                  scf.forall (%i) in (4) {
                    %from = affine.apply affine_map<(i)[s] -> (i * s)>(%i)[%share]
                    %left = affine.min affine_map<(f)[s, r] -> (s, r - f)>(%from)[%share, %rows]
                    %size = arith.maxsi %left, %c0 : index
                    %tile = memref.subview %grid[%from, 0] [%size, %n] [1, 1]
                        : memref<?x?xi32> to memref<?x?xi32, strided<[?, 1], offset: ?>>
                    linalg.fill ins(%x : i32) outs(%tile : memref<?x?xi32, strided<[?, 1], offset: ?>>)
                  }";
    let plain = "scf.parallel (%i, %j) = (%p, %c0) to (%n, %q) step (%c4, %c1) {
                   memref.store %x, %grid[%j, %i] : memref<?x?xi32>
                 }";
    for body in [&forall("i * 8 + j * 4", 4), &forall("40 - i * 2 + j", 1), ragged, plain] {
        let (_, remarks) = remarks("parallelize", body);
        assert!(remarks.iter().all(|remark| remark.applied), "{body}\n{remarks:#?}");
    }
}

#[test]
fn each_machine_loop_is_reported_at_its_own_line() {
    let text = "func.func @main(%m: memref<?xi32>, %n: index, %x: i32, %fills: i1) {
          scf.if %fills {
            affine.for %i = 0 to %n { memref.store %x, %m[%i] : memref<?xi32> }
          } else {
            affine.for %i = 0 to %n {
              %old = memref.load %m[%i] : memref<?xi32>
              %new = arith.muli %old, %x : i32
              memref.store %new, %m[%i] : memref<?xi32>
            }
          }
          return
        }";
    for backend in [Backend::Auto, Backend::Cranelift] {
        let jit = Jit::new().backend(backend).vectorize(false);
        let kernel = jit.compile(text).unwrap().function("main").unwrap();
        let loops = kernel.report().unwrap().loops.into_iter();
        let mut found: Vec<_> = loops.map(|it| (it.location.unwrap().line(), it.loads)).collect();
        found.sort();
        assert_eq!(found, [(3, 0), (5, 1)], "{backend:?}");
    }
}
