//! Partial accesses give the right lanes, and touch no others: those lie in an inaccessible page.
#![allow(unsafe_code)]

use super::{Kernel, isas, vector_types};
use crate::lir::{Address, Builder, Type, Value};

const PAGE: usize = 1 << 16;

/// A page of bytes that ends where an inaccessible one begins.
fn fenced_page() -> &'static mut [u8] {
    use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};
    // SAFETY: The mapping is new, never unmapped, and its first page is made accessible.
    unsafe {
        let start = libc::mmap(
            std::ptr::null_mut(),
            2 * PAGE,
            PROT_NONE,
            MAP_PRIVATE | MAP_ANONYMOUS,
            -1,
            0,
        );
        assert!(start != MAP_FAILED && libc::mprotect(start, PAGE, PROT_READ | PROT_WRITE) == 0);
        std::slice::from_raw_parts_mut(start.cast(), PAGE)
    }
}

/// Loads `count` lanes from `edge`, copies the whole vector to `memory`, and stores its complement.
fn exchange(b: &mut Builder, ty: Type, way: &str, [memory, edge, count]: [Value; 3]) {
    let mask = b.first_lanes(ty, count);
    let loaded = match way {
        "first" => b.load_first(ty, edge, count),
        "masked" => b.load_masked(ty, edge, mask),
        _ => {
            // Negative indices, from the end of the vector.
            let end = b.binary_imm(crate::lir::Binary::Add, edge, ty.bytes() as i64);
            let indices = b.constant_lanes(ty.as_int(), |i| (i as i64 - ty.lanes() as i64) as u64);
            let zeros = b.int(ty, 0);
            b.gather(end, indices, mask, zeros)
        }
    };
    b.store(memory, loaded);
    let flipped = b.not(loaded);
    match way {
        "first" => b.store_first(edge, flipped, count),
        _ => b.store_masked(edge, flipped, mask),
    }
}

fn check(page: &mut [u8], ty: Type, way: &str, count: i64, kernel: &Kernel) {
    let bytes = count.clamp(0, ty.lanes() as i64) as usize * ty.lane().bytes();
    let original: Vec<u8> = (1..=64).collect();
    page[PAGE - 64..].copy_from_slice(&original);
    page[64..72].copy_from_slice(&(PAGE - bytes).to_le_bytes());
    kernel.call(page, count);
    let (before, active) = original.split_at(64 - bytes);
    let loaded = [active, &vec![0; ty.bytes() - bytes]].concat();
    let stored = [before, &active.iter().map(|byte| !byte).collect::<Vec<_>>()].concat();
    assert_eq!(page[..ty.bytes()], loaded, "{way} load of {count} lanes of {ty}");
    assert_eq!(page[PAGE - 64..], stored, "{way} store of {count} lanes of {ty}");
}

#[test]
fn inactive_lanes_are_not_touched() {
    let page = fenced_page();
    for (isa, ty) in
        isas().into_iter().flat_map(|isa| vector_types(isa).into_iter().map(move |ty| (isa, ty)))
    {
        let kernel = |way, fixed: Option<i64>| {
            Kernel::new(isa, |b, memory, count| {
                let offset = b.load(Type::I64, Address::new(memory, 64));
                let (edge, count) =
                    (b.add(memory, offset), fixed.map_or(count, |count| b.i64(count)));
                exchange(b, ty, way, [memory, edge, count]);
            })
        };
        let counts = || (-1..=ty.lanes() as i64 + 1).chain([i64::MIN, 1 << 40]);
        for way in ["first", "masked", "gather"] {
            let dynamic = kernel(way, None);
            counts().for_each(|count| check(page, ty, way, count, &dynamic));
            check(page, ty, way, 1, &kernel(way, Some(1)));
        }
        counts().for_each(|count| check(page, ty, "first", count, &kernel("first", Some(count))));
    }
}

#[test]
fn large_and_aligned_slots_are_usable() {
    for isa in isas() {
        let kernel = Kernel::new(isa, |b, memory, word| {
            let slots = [(3, 1), (200_000, 64), (8, 32)].map(|(bytes, align)| b.slot(bytes, align));
            let [_, large, small] = slots.map(|slot| b.slot_address(slot));
            let ends = [Address::from(large), Address::new(large, 199_992), small.into()];
            ends.iter().for_each(|&end| b.store(end, word));
            let words = ends.map(|end| b.load(Type::I64, end));
            for (offset, value) in (0..).step_by(8).zip([&[large, small], &words[..]].concat()) {
                b.store(Address::new(memory, offset), value);
            }
        });
        let mut memory = [0i64; 5];
        kernel.call(&mut memory, 77);
        assert_eq!(
            [memory[0] % 64, memory[1] % 32, memory[2], memory[3], memory[4]],
            [0, 0, 77, 77, 77]
        );
    }
}
