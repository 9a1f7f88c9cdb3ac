//! An einsum from the builder against `linalg.matmul` from text, and on transposed inputs.

use veclift::lab::Seconds;
use veclift::{Jit, Result};
use veclift_benches::{contender, matmul, matmul_text, numbers, race};

fn main() -> Result<()> {
    let jit = Jit::new().threads(1);
    println!("{:<14} {:>9}   time over the text's", "f32 matmul", "");
    println!(
        "{:<14} {:>9} {:>9} {:>9} {:>9} {:>9}",
        "", "text", "einsum", "a.t()", "b.t()", "both"
    );
    for (size, dynamic) in
        [64, 128, 257, 512, 1024].into_iter().flat_map(|size| [(size, false), (size, true)])
    {
        let text = matmul_text(&if dynamic { "?".into() } else { size.to_string() });
        let text = jit.compile(&text)?.function("matmul")?;
        let einsum =
            jit.build(if dynamic { matmul(["m", "k", "n"])? } else { matmul([size; 3])? })?;

        let (a, b) = (numbers((size, size)), numbers((size, size)) + 1.0);
        let cases = [
            (&text, a.view(), b.view()),
            (&einsum, a.view(), b.view()),
            (&einsum, a.t(), b.view()),
            (&einsum, a.view(), b.t()),
            (&einsum, a.t(), b.t()),
        ];
        // One destination for all, since its alignment alone can change the time.
        let c = std::cell::RefCell::new(a.clone());
        let [text, others @ ..] = race(cases.map(|(kernel, a, b)| {
            let c = &c;
            let call = move || kernel.call_into((a, b), &mut *c.borrow_mut()).unwrap();
            call();
            assert_eq!(*c.borrow(), a.dot(&b));
            contender(call)
        }));
        let ratios: String = others.iter().map(|time| format!(" {:>9.2}", time / text)).collect();
        println!(
            "{size:<5} {:<8} {:>9}{ratios}",
            if dynamic { "dynamic" } else { "static" },
            Seconds(text)
        );
    }
    Ok(())
}
