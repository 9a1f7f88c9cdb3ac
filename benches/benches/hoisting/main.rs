//! What hoisting gains, over kernels, tile sizes, trip counts and both back ends.
//!
//! An argument that ends in `.svg` names a file for the figure.

mod figure;
mod kernels;

use std::cell::RefCell;
use std::error::Error;

use kernels::{Sweep, Tile};
use veclift::{Backend, Jit, Kernel, Result, Tensor};
use veclift_benches::{Contender, contender, numbers, race};

const BACKENDS: [(Backend, &str); 2] =
    [(Backend::Auto, "best back end"), (Backend::Cranelift, "Cranelift")];
const TILES: [Tile; 5] = [[1, 8], [2, 16], [6, 16], [6, 32], [12, 32]];
const TRIPS: [usize; 5] = [1, 4, 16, 64, 256];

/// The speed-ups of one kernel on one back end, by tile and by trip count.
struct Panel {
    title: String,
    speedups: Vec<Vec<f64>>,
}

fn main() -> Result<(), Box<dyn Error>> {
    share_of_the_peak()?;
    let mut panels = Vec::new();
    for (backend, label) in BACKENDS {
        for sweep in Sweep::ALL {
            let title = format!("{}, {label}", sweep.name());
            println!(
                "\n{title}: speed-up by trip count\n{:>7}{}",
                "",
                TRIPS.map(|trips| format!("{trips:>7}")).concat()
            );
            let speedups =
                TILES.iter().map(|&tile| speedups(sweep, backend, tile)).collect::<Result<_>>()?;
            panels.push(Panel { title, speedups });
        }
    }
    if let Some(path) = std::env::args().find(|argument| argument.ends_with(".svg")) {
        std::fs::write(path, figure::draw(&panels))?;
    }
    Ok(())
}

fn speedups(sweep: Sweep, backend: Backend, tile: Tile) -> Result<Vec<f64>> {
    let kernels = both_ways(&sweep.text(tile), backend)?;
    let speedup = |&trips: &usize| {
        let arrays = Arrays::agreed_by(&kernels, &sweep.shapes(trips))?;
        let [hoisted, plain] = race(kernels.each_ref().map(|kernel| arrays.caller(kernel)));
        Ok(plain / hoisted)
    };
    let row = TRIPS.iter().map(speedup).collect::<Result<Vec<f64>>>()?;
    let cells: Vec<String> = row.iter().map(|speedup| format!("{speedup:>7.2}")).collect();
    println!("{:>7}{}", format!("{}x{}", tile[0], tile[1]), cells.concat());
    Ok(row)
}

/// Races hand-tiled matmuls against loops that do nothing but multiply and add.
fn share_of_the_peak() -> Result<()> {
    /// Those of AVX2 and of AVX-512. The faster loop is the peak.
    const LANES: [usize; 2] = [8, 16];
    let [narrow, wide] = LANES.map(|lanes| -> Result<_> {
        let peak = Jit::new().compile(&kernels::peak(lanes))?.function("kernel")?;
        Ok((Arrays::after(&peak, &[vec![14, lanes]])?, peak))
    });
    let peaks = [narrow?, wide?];
    println!(
        "{:<24}{:>10}{:>13}{:>9}{:>10}{:>13}",
        "f32 matmul, in GFLOP/s", "FMA peak", "not hoisted", "hoisted", "speed-up", "of the peak"
    );
    let shapes = vec![vec![96, 128], vec![128, 64], vec![96, 64]];
    let written = kernels::HAND_TILED.map(|(name, text)| (name, text.to_owned(), shapes.clone()));
    let wider = ("6x32 on memrefs", Sweep::Matmul.text([6, 32]), Sweep::Matmul.shapes(128));
    for (name, text, shapes) in written.into_iter().chain([wider]) {
        let kernels = both_ways(&text, Backend::Auto)?;
        let arrays = Arrays::agreed_by(&kernels, &shapes)?;
        let [narrow, wide] = peaks.each_ref().map(|(sums, peak)| sums.caller(peak));
        let [narrow, wide, hoisted, plain] =
            race([narrow, wide, arrays.caller(&kernels[0]), arrays.caller(&kernels[1])]);
        let [narrow_flops, wide_flops] = LANES.map(kernels::peak_flops);
        let limit = (narrow_flops / narrow).max(wide_flops / wide) / 1e9;
        let flops = (2 * shapes[0][0] * shapes[1][0] * shapes[1][1]) as f64;
        let [hoisted, plain] = [hoisted, plain].map(|seconds| flops / seconds / 1e9);
        let (speedup, share) = (hoisted / plain, 100.0 * hoisted / limit);
        println!("{name:<24}{limit:>10.1}{plain:>13.1}{hoisted:>9.1}{speedup:>10.2}{share:>12.0}%");
    }
    Ok(())
}

/// With hoisting and without.
fn both_ways(text: &str, backend: Backend) -> Result<[Kernel; 2]> {
    let compile = |hoist| {
        Jit::new().threads(1).backend(backend).hoist(hoist).compile(text)?.function("kernel")
    };
    Ok([compile(true)?, compile(false)?])
}

/// Arguments and results. Both variants get the same ones, so that where they lie favours neither.
struct Arrays(RefCell<[Vec<Tensor>; 2]>);

impl Arrays {
    /// As a first call leaves them.
    fn after(kernel: &Kernel, shapes: &[Vec<usize>]) -> Result<Self> {
        let array = |shape: &Vec<usize>| Tensor::copy_of(&numbers(&shape[..]));
        let mut arguments = shapes.iter().map(array).collect::<Result<Vec<_>, _>>()?;
        let results = kernel.call(&mut arguments)?;
        Ok(Self(RefCell::new([arguments, results])))
    }

    fn agreed_by(kernels: &[Kernel; 2], shapes: &[Vec<usize>]) -> Result<Self> {
        let (hoisted, plain) =
            (Self::after(&kernels[0], shapes)?, Self::after(&kernels[1], shapes)?);
        assert!(hoisted.bytes() == plain.bytes(), "hoisting changed the result");
        Ok(hoisted)
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.borrow().iter().flatten().flat_map(Tensor::as_bytes).copied().collect()
    }

    fn caller<'a>(&'a self, kernel: &'a Kernel) -> Contender<'a> {
        contender(move || {
            let [arguments, results] = &mut *self.0.borrow_mut();
            kernel.call_into(arguments, results).unwrap();
        })
    }
}
