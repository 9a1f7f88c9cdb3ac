//! A kernel inside someone else's runtime, with its memory and its threads:
//! `cargo run --release --example runtime`.

use std::alloc::Layout;

use veclift::{ElementType, Executor, Function, Jit, View};

const THREADS: usize = 2;

/// The runtime's threads. Here they are rayon's, but any pool with a blocking "run these" will do.
struct Pool(rayon::ThreadPool);

impl Executor for Pool {
    fn run(&self, workers: usize, task: &(dyn Fn(usize) + Sync)) {
        self.0.in_place_scope(|scope| {
            (1..workers).for_each(|worker| scope.spawn(move |_| task(worker)));
            task(0);
        });
    }
}

/// The runtime's memory: one block, handed out from the front.
struct Arena<'a>(&'a mut [u8]);

impl<'a> Arena<'a> {
    fn take(&mut self, layout: Layout) -> &'a mut [u8] {
        let padding = self.0.as_ptr().align_offset(layout.align());
        &mut self.0.split_off_mut(..padding + layout.size()).expect("the arena is full")[padding..]
    }

    fn take_f32(&mut self, shape: &[usize]) -> &'a mut [u8] {
        self.take(
            Layout::from_size_align(4 * shape.iter().product::<usize>(), 64)
                .expect("a small array"),
        )
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut f = Function::new("perceptron");
    let x = f.input::<f32>(["batch", "in"]);
    let (first, second) = (f.input::<f32>(["in", "hidden"]), f.input::<f32>(["hidden", "out"]));
    let hidden = f.einsum("bi,ih->bh", [x, first])?;
    let hidden = f.elementwise([hidden], |[hidden]| hidden.max(0.0))?;
    let y = f.einsum("bh,ho->bo", [hidden, second])?;
    let kernel = Jit::new().threads(THREADS).build(f.returning([y]))?;

    // At load time: pack the weights, fix the shapes, and learn what memory a call needs.
    let (first, second) = (vec![0.5f32; 256 * 512], vec![0.25f32; 512 * 10]);
    let weights = [(1, View::new(&first, &[256, 512])?), (2, View::new(&second, &[512, 10])?)];
    let input_shape = [64, 256];
    let plan = kernel.bind_all(weights)?.plan(&[&input_shape])?;
    let output_shape = &plan.result_shapes()[0];
    println!(
        "the result is {output_shape:?}, with {} bytes of scratch",
        plan.scratch_layout().size()
    );

    let pool = Pool(rayon::ThreadPoolBuilder::new().num_threads(THREADS - 1).build()?);
    let mut block = vec![0u8; 4 << 20];
    let mut arena = Arena(&mut block);
    let (input, output) = (arena.take_f32(&input_shape), arena.take_f32(output_shape));
    let scratch = arena.take(plan.scratch_layout());

    // For each request: veclift allocates nothing, and starts no thread.
    for request in [1.0f32, 2.0, 3.0] {
        input.as_chunks_mut().0.fill(request.to_ne_bytes());
        let x = View::from_bytes(input, ElementType::F32, &input_shape)?;
        let y = View::from_bytes_mut(output, ElementType::F32, output_shape)?;
        plan.run(x, y, scratch, &pool)?;

        let answer = f32::from_ne_bytes(output.as_chunks().0[0]);
        println!("{request} gives {answer}");
        assert_eq!(answer, request * 128.0 * 128.0);
    }
    Ok(())
}
