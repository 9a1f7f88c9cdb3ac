//! Corrupts right allocations, which the checker must then refuse.

use fastrand::Rng;

use super::{Fault, check};
use crate::image::Image;
use crate::lir::flow::Loops;
use crate::lir::{Address, Backend, Binary, FuncId, Function, Isa, Lane, Type};
use crate::tests::control_flow::Case;
use crate::tests::flow_graphs::wide_isas;
use crate::tests::{counted_loop, function, isas};
use crate::x64::allocate::{Allocated, allocate};
use crate::x64::inst::{Inst, Reg, Rm, Selected};
use crate::x64::opcodes::{self as op, FMA_132, FMA_231, Form, Opcode, W};
use crate::x64::{self, emit::emit, select::select};

/// What takes the place of a dropped instruction.
fn nop() -> Inst {
    Inst::new(op::MOV.with(W)).dst(Reg::RAX).rm(Reg::RAX)
}

/// Keeps a word across a call, and then loops with more sums than registers and two words that
/// change places.
fn kernel(isa: Isa) -> Function {
    let ty = Type::vector(Lane::F32, isa.vector_bytes);
    function(isa, |b, memory, count| {
        let at = |index: usize| Address::new(memory, 64 * index as i64);
        let large = b.i64(1 << 40);
        let word = b.call(FuncId::from_u32(0), &[count, large], Some(Type::I64)).unwrap();
        let mut initial = vec![word, b.binary(Binary::UmulHigh, word, count)];
        initial.extend((0..40).map(|index| b.load(ty, at(index))));
        let results = counted_loop(b, (count, 1), &initial, |b, _, carried| {
            let factor = b.load(ty, at(50));
            let mut next = vec![carried[1], carried[0]];
            for (index, &sum) in carried[2..].iter().enumerate() {
                let weight = b.float(ty, index as f64 + 2.0);
                next.push(b.fma(factor, weight, sum));
            }
            next
        });
        for (index, &result) in results.iter().enumerate() {
            b.store(at(index), result);
        }
    })
}

fn allocation(func: &Function, isa: Isa) -> (Selected, Allocated) {
    let loops = Loops::new(func);
    let selected = select(func, &loops, isa);
    let allocated = allocate(&selected, &loops);
    (selected, allocated)
}

/// The faults that are found in the kernel after `corrupt`, on each instruction set.
fn faults(corrupt: impl Fn(&mut Allocated)) -> [Fault; 2] {
    wide_isas().map(|isa| {
        let (selected, mut allocated) = allocation(&kernel(isa), isa);
        corrupt(&mut allocated);
        check(&selected, &allocated).expect_err("the corruption went unnoticed").fault
    })
}

/// Corrupts, one at a time, every instruction of the kernel for which `corrupt` gives another.
#[track_caller]
fn assert_each_is_refused(corrupt: impl Fn(Inst) -> Option<Inst>) {
    for isa in wide_isas() {
        let (selected, allocated) = allocation(&kernel(isa), isa);
        let mut count = 0;
        for (position, &inst) in allocated.insts.iter().enumerate() {
            let Some(wrong) = corrupt(inst) else { continue };
            let mut corrupted = allocated.clone();
            corrupted.insts[position] = wrong;
            assert!(check(&selected, &corrupted).is_err(), "{wrong:?} passes for {inst:?}");
            count += 1;
        }
        assert!(count > 0, "the kernel has no such instruction");
    }
}

/// Not of a scratch slot, which may keep a register that nobody needs.
fn is_spill_access(inst: Inst, op: Opcode) -> bool {
    inst.op.is_variant_of(op) && matches!(inst.rm, Rm::Spill(value) if value.is_virtual())
}

#[test]
fn a_lost_spill() {
    assert_each_is_refused(|inst| is_spill_access(inst, op::VMOVUPS_STORE).then(nop));
}

#[test]
fn a_lost_reload() {
    assert_each_is_refused(|inst| is_spill_access(inst, op::VMOVUPS).then(nop));
}

#[test]
fn a_spill_or_reload_of_half_a_vector() {
    for op in [op::VMOVUPS_STORE, op::VMOVUPS] {
        assert_each_is_refused(|inst| {
            let half = inst.op.bytes(inst.op.vector_bytes() / 2);
            is_spill_access(inst, op).then_some(Inst { op: half, ..inst })
        });
    }
}

#[test]
fn a_wrong_constant() {
    assert_each_is_refused(|inst| (inst.op == op::MOV_I64).then(|| inst.imm(inst.imm + 1)));
    assert_each_is_refused(|inst| {
        (inst.op == op::MOV_I64).then_some(Inst { op: op::MOV_U32, ..inst })
    });
    assert_each_is_refused(|inst| match inst.rm {
        Rm::Pool(offset) if offset > 0 => Some(inst.rm(Rm::Pool(0))),
        _ => None,
    });
}

#[test]
fn a_tied_operand_in_another_register() {
    assert_each_is_refused(|inst| (inst.op.form == Form::Fma).then(|| inst.dst(inst.src[1])));
}

#[test]
fn an_fma_that_adds_a_factor() {
    assert_each_is_refused(|inst| {
        let order = if inst.op.byte & 0xF0 == FMA_231 { FMA_132 } else { FMA_231 };
        (inst.op.form == Form::Fma).then(|| Inst { op: op::fma_order(inst.op, order), ..inst })
    });
}

#[test]
fn a_wrong_address() {
    assert_each_is_refused(|inst| match inst.rm {
        Rm::Memory { base, offset, .. } => Some(inst.rm(Rm::at(Reg(base.0 ^ 1), offset))),
        _ => None,
    });
}

#[test]
fn an_argument_in_another_register() {
    let faults = faults(|allocated| {
        let constant = allocated.insts.iter_mut().find(|inst| inst.op == op::MOV_I64).unwrap();
        constant.dst = Reg::RAX;
    });
    let second = Reg::ARGUMENTS[1];
    assert!(
        faults
            .iter()
            .all(|fault| matches!(*fault, Fault::MissingInput { real, .. } if real == second)),
        "{faults:?}"
    );
}

#[test]
fn a_value_in_a_register_that_a_call_clobbers() {
    let [rbx, r11] = [Reg(3), Reg(11)];
    let exchange = |reg: &mut Reg| {
        if *reg == rbx || *reg == r11 {
            *reg = Reg(rbx.0 + r11.0 - reg.0);
        }
    };
    let faults = faults(|allocated| {
        for inst in &mut allocated.insts {
            exchange(&mut inst.dst);
            inst.src.iter_mut().for_each(exchange);
            if let Rm::Reg(reg) | Rm::Memory { base: reg, .. } = &mut inst.rm {
                exchange(reg);
            }
        }
    });
    assert!(
        faults
            .iter()
            .all(|fault| matches!(fault, Fault::Mismatch { .. } | Fault::MissingInput { .. })),
        "{faults:?}"
    );
}

#[test]
fn a_register_of_the_caller_that_is_not_saved() {
    let faults = faults(|allocated| allocated.used = 0);
    assert!(matches!(faults, [Fault::BadRegister(_), Fault::BadRegister(_)]), "{faults:?}");
}

/// The first iteration is right, so only the join at the loop's header shows this.
#[test]
fn a_back_edge_without_its_moves() {
    let faults = faults(|allocated| {
        let latch = &mut allocated.ranges[1];
        assert!(!latch[1].is_empty());
        latch[1] = 0..0;
    });
    assert!(matches!(faults, [Fault::Mismatch { .. }, Fault::Mismatch { .. }]), "{faults:?}");
}

#[test]
fn live_values_that_share_a_slot() {
    let faults = faults(|allocated| allocated.spill_offsets.fill(0));
    assert!(matches!(faults, [Fault::Mismatch { .. }, Fault::Mismatch { .. }]), "{faults:?}");
}

#[test]
fn slots_that_overlap_or_leave_the_frame() {
    let overlapping =
        faults(|allocated| allocated.spill_offsets.iter_mut().for_each(|offset| *offset /= 2));
    let outside = faults(|allocated| allocated.frame_bytes -= 8);
    for fault in overlapping.into_iter().chain(outside) {
        assert!(matches!(fault, Fault::BadSlot(_)), "{fault:?}");
    }
}

#[test]
fn a_move_that_changes_the_flags() {
    let faults = faults(|allocated| {
        let zero = allocated.insts.iter_mut().find(|inst| inst.op == op::MOV_U32).unwrap();
        *zero = Inst::new(op::Alu::Xor.with_rm()).dst(zero.dst).src(zero.dst).rm(zero.dst);
    });
    assert!(matches!(faults, [Fault::Stray(_), Fault::Stray(_)]), "{faults:?}");
}

fn mutate(allocated: &mut Allocated, rng: &mut Rng) {
    let position = rng.usize(..allocated.insts.len());
    let other = allocated.insts[rng.usize(..allocated.insts.len())];
    let inst = &mut allocated.insts[position];
    match rng.u8(..6) {
        0 => *inst = nop(),
        1 if inst.dst != Reg::NONE => inst.dst = Reg(rng.u32(..Reg::REAL as u32)),
        2 => inst.src = other.src,
        3 => inst.rm = other.rm,
        4 if position > 0 => allocated.insts.swap(position - 1, position),
        _ => *inst = other,
    }
}

/// Some changes are harmless, so here the processor is the judge of what the checker accepts.
#[test]
fn a_mutant_that_is_accepted_computes_the_right_result() {
    for isa in isas().into_iter().filter(|isa| isa.backend == Backend::Wide) {
        let mut accepted = 0;
        let mut refused = 0;
        for seed in 0..12 {
            let case = Case::new(isa, &mut veclift_dice::Dice::seeded(seed));
            let loops = Loops::new(&case.functions[0]);
            let (selected, allocated) = allocation(&case.functions[0], isa);
            let mut rng = Rng::with_seed(seed);
            for attempt in 0..25 {
                let mut mutant = allocated.clone();
                mutate(&mut mutant, &mut rng);
                if mutant.insts == allocated.insts {
                    continue;
                }
                if check(&selected, &mutant).is_err() {
                    refused += 1;
                    continue;
                }
                accepted += 1;
                let objects =
                    [emit(&selected, &mutant, &loops), x64::compile(&case.functions[1], isa)];
                let image = Image::new(objects.into_iter().collect());
                assert!(case.passes(&image), "mutant {attempt} of seed {seed} on {isa:?}");
            }
        }
        assert!(accepted > 0 && refused > accepted, "{accepted} accepted, {refused} refused");
    }
}
