//! Random transform schedules. One may be refused, but must never change a result.

use veclift_dice::Dice;

use super::{Nest, list};

const ANY: &str = "!transform.any_op";

pub fn for_last_generic(dice: &mut Dice, nest: &Nest) -> String {
    let mut sizes: Vec<usize> =
        nest.extents.iter().map(|_| dice.pick(&[0, 1, 2, 3, 4, 8, 16])).collect();
    let is_parallel = dice.one_in(4);
    if is_parallel {
        nest.reduced.iter().for_each(|&along| sizes[along] = 0);
    }
    let (tiles, loops) =
        (list(&sizes, usize::to_string), sizes.iter().filter(|&&size| size != 0).count());
    let handles = |count: usize| format!("({ANY}) -> ({})", vec![ANY; count].join(", "));
    let mut steps = vec![match dice.below(3) {
        _ if is_parallel => format!(
            "%t:2 = transform.structured.tile_using_forall %op tile_sizes [{tiles}] : {}",
            handles(2)
        ),
        0 => format!(
            "%t:{} = transform.structured.fuse %op tile_sizes [{tiles}] : {}",
            loops + 1,
            handles(loops + 1)
        ),
        _ => format!(
            "%t:{} = transform.structured.tile_using_for %op tile_sizes [{tiles}] : {}",
            loops + 1,
            handles(loops + 1)
        ),
    }];
    let lanes = sizes
        .iter()
        .zip(&nest.extents)
        .map(|(&size, &extent)| if size == 0 { extent.max(1) } else { size });
    let lanes: Vec<usize> = lanes.collect();
    if lanes.iter().product::<usize>() <= 256 && !dice.one_in(3) {
        let lanes = list(&lanes, usize::to_string);
        steps.push(format!("transform.structured.vectorize %t#0 vector_sizes [{lanes}] : {ANY}"));
    }
    if loops > 0 && !is_parallel && dice.one_in(3) {
        steps.push(format!(
            "transform.loop.unroll %t#{loops} {{factor = {}}} : {ANY}",
            dice.between(2, 3)
        ));
    }
    format!(
        "module attributes {{transform.with_named_sequence}} {{
  transform.named_sequence @__transform_main(%root: {ANY} {{transform.readonly}}) {{
    %op = transform.structured.match attributes {{last}} in %root : ({ANY}) -> {ANY}
    {}
    transform.yield
  }}
}}\n",
        steps.join("\n    ")
    )
}
