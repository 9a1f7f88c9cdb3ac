//! `veclift bench --json`. Scripts depend on these keys.

use serde_json::{Value, json};
use veclift::Location;
use veclift::lab::{Timing, Variant};

use super::{Measurements, Runs};

pub(super) fn of(measurements: &Measurements) -> Value {
    let mut object = match &measurements.runs {
        Runs::Alone(timing) => of_timing(timing),
        Runs::Compared(comparison) => {
            let mut object = of_timing(&comparison.with.timing);
            object["speedup"] = json!(comparison.speedup());
            object["largest_difference"] = json!(comparison.largest_difference);
            object["with"] = of_variant(&comparison.with);
            object["without"] = of_variant(&comparison.without);
            object
        }
    };
    object["entry"] = json!(measurements.kernel.name());
    object["compile_s"] = json!(measurements.compile.as_secs_f64());
    object["compile_stages_s"] = measurements.stages().into_iter().collect();
    if let Some(profile) = &measurements.profile {
        let row = |(at, seconds): &(Location, f64)| json!({ "line": at.line(), "column": at.column(), "source": at.excerpt().trim(), "run_s": seconds });
        object["profile"] = profile.iter().map(row).collect();
    }
    object
}

fn of_timing(timing: &Timing) -> Value {
    json!({
        "calls": timing.calls(),
        "run_min_s": timing.min(),
        "run_p10_s": timing.quantile(0.1),
        "run_median_s": timing.median(),
        "run_p90_s": timing.quantile(0.9),
    })
}

fn of_variant(variant: &Variant) -> Value {
    let mut object = of_timing(&variant.timing);
    object["label"] = json!(variant.label);
    object["inner_loop"] = variant.main_loop.as_ref().map_or(Value::Null, |counts| {
        json!({
            "instructions": counts.instructions,
            "loads": counts.loads,
            "stores": counts.stores,
            "fmas": counts.fmas,
            "spills": counts.spills,
            "moves": counts.moves,
        })
    });
    object
}
