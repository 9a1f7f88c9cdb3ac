//! Tables of one-line programs: what the verifier says, and what folds and patterns leave.
//! Also, the list of ops in the manual, and that each op is run by some file.

use std::fs;
use std::path::Path;

use veclift_ir::dialect::builtin::Opaque;
use veclift_ir::dialect::transform::PATTERN_SETS;
use veclift_ir::{Attributes, Module, Op, Rewriter};
use veclift_passes::simplify;
use veclift_passes::transform::patterns::{PatternSet, Patterns};

/// The values that the tables may use.
const HEADING: &str = "func.func @f(
    %i: index, %j: index, %b: i1, %n: i32, %x: f32,
    %z: vector<f32>, %v: vector<4xf32>, %w: vector<2x4xf32>, %u: vector<4xi32>, %k: vector<4xi1>,
    %t: tensor<4xf32>, %s: tensor<2x4xf32>, %d: tensor<?xf32>, %e: tensor<?x?xf32>, %h: tensor<4xi32>,
    %m: memref<4xf32>, %p: memref<2x4xf32>, %q: memref<?xf32>, %g: memref<4xf32, strided<[2]>>,
    %y: memref<2xvector<4xf32>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %true = arith.constant true";

const ALIASES: &str = "
    #i = affine_map<(i) -> (i)>
    #none = affine_map<(i) -> ()>
    #ij = affine_map<(i, j) -> (i, j)>
    #row = affine_map<(i, j) -> (i)>
    #column = affine_map<(i, j) -> (j)>
    #each = {indexing_maps = [#i, #i], iterator_types = [\"parallel\"]}
    #dot = {indexing_maps = [#i, #i, #none], iterator_types = [\"reduction\"]}
    #vecmat = {indexing_maps = [#row, #ij, #column], iterator_types = [\"reduction\", \"parallel\"]}
";

/// Reads ops that are separated by semicolons.
fn function(ops: &str) -> veclift_ir::Result<Module> {
    let module =
        veclift_ir::parse(&format!("{ALIASES}{HEADING}\n{}\nreturn\n}}", ops.replace(';', "\n")))?;
    veclift_ir::verify(&module).map(|()| module)
}

/// Checks each `PROGRAM ==> EXPECTED` of a table, and reports all that differ.
fn check_table(table: &str, outcome: impl Fn(&str, &str) -> Result<(), String>) {
    let rows = table.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    let failure = |row: &str| {
        let (program, expected) = row.split_once(" ==>").unwrap();
        outcome(program, expected.trim()).err().map(|found| format!("{row}\n    found: {found}\n"))
    };
    let failures: String = rows.filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn verifier_messages() {
    check_table(include_str!("errors.txt"), |program, expected| match function(program) {
        Err(error) if error.message.replace('`', "").contains(&expected.replace('`', "")) => Ok(()),
        Err(error) => Err(error.message),
        Ok(_) => Err("no error".into()),
    });
}

#[test]
fn folds_apply() {
    check_table(include_str!("folds.txt"), |program, expected| {
        leaves(program, expected, |rw| _ = simplify::simplify(rw, rw.root()))
    });
}

#[test]
fn pattern_sets_apply() {
    check_table(include_str!("patterns.txt"), |row, expected| {
        let ((name, program), options) = (row.split_once(": ").unwrap(), &Attributes::default());
        leaves(program, expected, |rw| {
            _ = Patterns::of(&[PatternSet { name, options }]).unwrap().apply(rw, rw.root())
        })
    });
}

/// Checks that `rewrite` leaves one op for each part of `expected`, whose text holds that part.
/// Constants do not count, and the results of the program's last op are in use.
fn leaves(
    program: &str,
    expected: &str,
    rewrite: impl FnOnce(&mut Rewriter),
) -> Result<(), String> {
    let mut module = function(program).map_err(|error| error.message)?;
    let body = module.body(module.symbol("f").unwrap());
    let end = module.terminator(body);
    let (operands, (successors, properties)) =
        (module.results(module.previous(end).unwrap()).into(), Default::default());
    let rw = &mut Rewriter::new(&mut module);
    let user = rw
        .before(end)
        .create(Opaque { name: "test.use".into(), operands, successors, properties }, &[]);
    rewrite(rw);
    veclift_ir::verify(rw).map_err(|error| error.message)?;
    let left = rw
        .ops(body)
        .take_while(|&op| op != user)
        .filter(|&op| !matches!(rw.op(op), Op::Constant(_) | Op::Poison(_)));
    let left: Vec<_> = left.map(|op| veclift_ir::print_op(rw, op)).collect();
    let parts: Vec<_> = expected.split_terminator(';').map(str::trim).collect();
    let agree =
        left.len() == parts.len() && left.iter().zip(parts).all(|(op, part)| op.contains(part));
    if agree { Ok(()) } else { Err(left.concat()) }
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// The ops that users write, but for those of schedules.
fn payload_ops() -> Vec<&'static str> {
    let mut names = Op::names();
    names.retain(|name| !name.starts_with("transform.") && !name.starts_with("veclift."));
    names.sort();
    names
}

/// The names in the table under a heading of the manual, whose rows are `| dialect | names |`.
fn listed_under(heading: &str) -> Vec<String> {
    let manual = read("docs/ops.md");
    let section = manual.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let mut names = Vec::new();
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let mut words = row.split('`').skip(1).step_by(2);
        let dialect = words.next().unwrap();
        names.extend(words.map(|word| format!("{dialect}.{word}")));
    }
    names.sort();
    names
}

#[test]
fn the_manual_lists_exactly_what_is_supported() {
    assert_eq!(listed_under("Ops"), payload_ops());
    let mut sets: Vec<_> = PATTERN_SETS
        .iter()
        .map(|set| set.trim_start_matches("transform.apply_patterns."))
        .collect();
    sets.retain(|&set| set != "canonicalization");
    sets.sort();
    assert_eq!(listed_under("Pattern sets"), sets);
    for name in listed_under("Not supported") {
        assert!(function(&name).err().unwrap().message.contains("is not supported"), "{name}");
    }
}

#[test]
fn every_op_is_run_by_a_file_that_prints_as_it_reads() {
    let mut printed = String::new();
    for entry in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/ops")).unwrap()
    {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "mlir") {
            let text = veclift_ir::print(&veclift_ir::parse(&read(&path)).unwrap());
            assert_eq!(veclift_ir::print(&veclift_ir::parse(&text).unwrap()), text, "{path:?}");
            printed += &text;
        }
    }
    let words: std::collections::HashSet<_> = printed.split([' ', '\n', '(']).collect();
    let cannot_run = "builtin.unrealized_conversion_cast";
    let missing: Vec<_> = payload_ops()
        .into_iter()
        .filter(|name| !words.contains(name) && *name != cannot_run)
        .collect();
    assert!(missing.is_empty(), "no file has {missing:?}");
}
