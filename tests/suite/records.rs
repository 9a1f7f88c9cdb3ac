//! Short last dimensions of every element width and stride, against inaccessible pages.

use veclift::Jit;

use crate::random::{Case, Input, Number, Side};

/// More than a register of bytes, and a rest.
const COUNT: usize = 70;

/// Takes records apart, extending them, puts planes together in mirrored order, and overwrites one
/// field of other records.
const KERNEL: &str = r#"
#records = affine_map<(i, c) -> (i, c)>
#planes = affine_map<(i, c) -> (c, i)>
#mirrored = affine_map<(i, c) -> (FIELDS - 1 - c, i)>
#last = affine_map<(i) -> (i, FIELDS - 1)>
#first = affine_map<(i) -> (i, 0)>
func.func @kernel(%x: memref<NxFIELDSxT>, %wide: memref<FIELDSxNxWIDE>, %planes: memref<FIELDSxNxT>,
                  %y: memref<NxFIELDSxT>, %z: memref<NxFIELDSxT>) {
  linalg.generic {indexing_maps = [#records, #planes], iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<NxFIELDSxT>) outs(%wide : memref<FIELDSxNxWIDE>) {
  ^bb0(%a: T, %_: WIDE):
    %b = EXTEND %a : T to WIDE
    linalg.yield %b : WIDE
  }
  linalg.generic {indexing_maps = [#mirrored, #records], iterator_types = ["parallel", "parallel"]}
      ins(%planes : memref<FIELDSxNxT>) outs(%y : memref<NxFIELDSxT>) {
  ^bb0(%a: T, %_: T):
    linalg.yield %a : T
  }
  linalg.generic {indexing_maps = [#last, #first], iterator_types = ["parallel"]}
      ins(%x : memref<NxFIELDSxT>) outs(%z : memref<NxFIELDSxT>) {
  ^bb0(%a: T, %_: T):
    linalg.yield %a : T
  }
  return
}
"#;

fn check(number: Number, extend: &str, wide: Number) {
    for (position, fields) in [2, 3, 4, 5, 6, 8, 9, 16].into_iter().enumerate() {
        let count = if position % 3 == 1 { "?".into() } else { COUNT.to_string() };
        let mut text = KERNEL.replace("EXTEND", extend).replace("WIDE", wide.name);
        text = text.replace("FIELDS", &fields.to_string()).replace('N', &count);
        let (records, planes) = ([COUNT, fields], [fields, COUNT]);
        let arrays = [
            (number, records),
            (wide, planes),
            (number, planes),
            (number, records),
            (number, records),
        ];
        let input = |(seed, (number, shape)): (u64, (Number, [usize; 2]))| {
            Input::random(number, &shape, Input::row_major(&shape), 127, seed)
        };
        let case = Case {
            text: text.replace('T', number.name),
            inputs: (0..).zip(arrays).map(input).collect(),
            schedule: None,
            tolerance: 0.0,
            points: COUNT * fields,
        };
        let checked = case.check_compiled(&Jit::new(), Side::End, &case.reference().unwrap());
        checked.unwrap_or_else(|why| panic!("{why}\n{case}"));
    }
}

#[test]
fn bytes() {
    check(Number::I8, "arith.extui", Number::I16);
    check(Number::I8, "arith.extsi", Number::I32);
}

#[test]
fn short_integers() {
    check(Number::I16, "arith.extsi", Number::I32);
}

#[test]
fn floats() {
    check(Number::F32, "arith.bitcast", Number::I32);
    check(Number::F64, "arith.bitcast", Number::I64);
}
