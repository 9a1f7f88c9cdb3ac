//! Decides what the registers hold at the start of a block, and makes every edge deliver that.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::lives::{Event, exit_of, walk};
use super::moves::{Move, Place};
use super::{Allocator, GENERAL, State};
use crate::lir::flow::Loop;
use crate::x64::inst::{Reg, RegSet, Step, members};

/// What a loop needs of one class of registers.
#[derive(Default)]
struct Demand {
    /// The most values of its own, parameters included, that are live at once.
    pressure: u32,
    /// The values from outside that it uses, and how much a register is worth to each.
    invariants: SmallVec<[(Reg, u32); 16]>,
}

/// What the registers allow a loop.
#[derive(Default)]
struct Room {
    /// The invariants that deserve a register.
    invariants: SmallVec<[Reg; 16]>,
    /// How many of the vector parameters must stay in memory.
    shortfall: u32,
}

impl Allocator<'_> {
    pub(super) fn enter_block(&mut self) {
        let (func, index) = (self.func, self.block);
        let params = &func.blocks[index].params;
        let arrivals = std::mem::take(&mut self.arrivals[index]);
        let Some(&(from, edge)) = arrivals.iter().max_by_key(|a| !func.blocks[a.0 as usize].cold)
        else {
            for (&param, &real) in params.iter().zip(&func.arguments) {
                self.assign(param, real, true);
            }
            return self.release_where(|this, value| this.dies(value));
        };
        if from as usize + 1 != index {
            self.restore(self.exits[from as usize].clone());
        }
        let args = &func.blocks[from as usize].edges[edge as usize].args;
        let wishes: SmallVec<[_; 16]> = args.iter().map(|&arg| self.place(arg)).collect();
        self.release_where(|this, value| !this.lives.enters(value, index));

        // Nothing is emitted here: the moves on the edges make all of it true.
        let header_of = self.loops.around[index].filter(|&l| self.loops.all[l].first == index);
        let room = header_of.map(|l| self.make_room(&self.loops.all[l])).unwrap_or_default();
        self.place_params(params, &wishes, room.shortfall);
        if let Some(loop_index) = header_of {
            for &param in params {
                self.carried[param.index()] = self.places[param.index()];
                self.loop_registers[loop_index] |= self.place(param).map_or(0, Reg::bit);
            }
            for value in room.invariants {
                if let (None, Some(real)) =
                    (self.place(value), self.free_register(self.class(value)))
                {
                    self.assign(value, real, false);
                }
            }
            self.headers[loop_index] = self.state.clone();
        }
        let entry = self.state.clone();
        for (from, edge) in arrivals {
            self.connect(from as usize, edge as usize, &entry);
        }
    }

    pub(super) fn leave_block(&mut self) {
        self.exits.push(self.state.clone());
        for (index, edge) in self.func.blocks[self.block].edges.iter().enumerate() {
            match self.loops.around[edge.to].filter(|_| edge.to <= self.block) {
                Some(repeated) => self.connect(self.block, index, &self.headers[repeated].clone()),
                None => self.arrivals[edge.to].push((self.block as u32, index as u32)),
            }
        }
    }

    fn restore(&mut self, state: State) {
        self.release_where(|_, _| true);
        for real in members(state.occupied) {
            self.places[state.holders[real.index()].index()] = real;
        }
        self.state = state;
    }

    fn release_where(&mut self, is_released: impl Fn(&Self, Reg) -> bool) {
        for real in members(self.state.occupied) {
            if is_released(self, self.state.holders[real.index()]) {
                self.release(real);
            }
        }
    }

    /// A parameter stays in its argument's register if it can. Those without one start in memory.
    fn place_params(&mut self, params: &[Reg], wishes: &[Option<Reg>], mut shortfall: u32) {
        let mut placed: SmallVec<[_; 16]> = SmallVec::new();
        for (&param, &wish) in params.iter().zip(wishes).rev() {
            if shortfall > 0 && self.class(param) == self.vectors {
                shortfall -= 1;
            } else {
                placed.push((param, wish));
            }
        }
        placed.reverse();
        let mut taken = 0;
        for &(param, wish) in &placed {
            if let Some(real) = wish.filter(|real| self.state.occupied & real.bit() == 0) {
                self.assign(param, real, true);
                taken |= real.bit();
            }
        }
        for &(param, _) in &placed {
            let allowed = self.class(param) & !taken;
            if self.place(param).is_some() || allowed == 0 {
                continue;
            }
            if self.free_register(allowed).is_none() {
                self.victim(allowed).into_iter().for_each(|victim| self.release(victim));
            }
            if let Some(real) = self.free_register(allowed) {
                self.assign(param, real, true);
                taken |= real.bit();
            }
        }
    }

    /// Empties the registers that the loop needs.
    fn make_room(&mut self, entered: &Loop) -> Room {
        let (mut chosen, mut shortfall) = (SmallVec::new(), 0);
        if entered.height > 1 {
            // So far out, a load in each iteration costs nothing, and planning would.
            self.release_where(|_, _| true);
            return Room::default();
        }
        let clobbered = self.clobbered_in(entered);
        for (class, mut demand) in [GENERAL, self.vectors].into_iter().zip(self.demands(entered)) {
            let safe = (class & !clobbered).count_ones();
            if class == self.vectors
                && entered.is_innermost()
                && demand.pressure > class.count_ones()
            {
                // One more, for the register through which those in memory pass.
                shortfall = demand.pressure - class.count_ones() + 1;
            }
            let mut room = class.count_ones().saturating_sub(demand.pressure).min(safe) as usize;
            if demand.invariants.len() > room {
                // Those left out pass through a register now and then.
                room = room.saturating_sub(1);
                demand.invariants.sort_by_key(|&(_, worth)| Reverse(worth));
                demand.invariants.truncate(room);
            }
            room -= demand.invariants.len();
            chosen.extend(demand.invariants.iter().map(|&(value, _)| value));
            for real in members(class & self.state.occupied) {
                let value = self.state.holders[real.index()];
                let is_safe = clobbered & real.bit() == 0;
                if is_safe && chosen.contains(&value) {
                    continue;
                }
                // A bystander may stay if there is room, which saves a store and a load.
                if is_safe && room > 0 && entered.is_innermost() {
                    room -= 1;
                } else {
                    self.release(real);
                }
            }
        }
        Room { invariants: chosen, shortfall }
    }

    fn clobbered_in(&self, entered: &Loop) -> RegSet {
        let hot = self.func.blocks[entered.first..=entered.last].iter().filter(|block| !block.cold);
        hot.flat_map(|block| &self.func.steps[block.steps.clone()]).fold(
            0,
            |set, step| match step {
                Step::Pinned(pinned) => set | pinned.all_clobbers(),
                Step::Inst(_) => set,
            },
        )
    }

    /// For the general registers and for the vector registers.
    fn demands(&mut self, entered: &Loop) -> [Demand; 2] {
        let (func, lives, worth) = (self.func, &self.lives, &mut self.worth);
        let (first, last) = lives.points(entered).into_inner();
        let mut demands = [Demand::default(), Demand::default()];
        // How the number of live values changes at each point.
        let mut changes = vec![[0i32; 2]; (last - first + 2) as usize];
        for block in (entered.first..=entered.last).filter(|&block| !func.blocks[block].cold) {
            let weight = if self.loops.at(block).is_some_and(|l| l.is_innermost()) { 8 } else { 1 };
            let class = |value: Reg| usize::from(func.virtuals[value.index()].is_vector());
            walk(func, block, |point, event| match event {
                Event::Def(value) => {
                    let end = lives.end(value).clamp(point + 1, last + 1);
                    changes[(point - first) as usize][class(value)] += 1;
                    changes[(end - first) as usize][class(value)] -= 1;
                }
                // An edge makes a constant as cheaply as it copies one.
                Event::Use(value) if lives.start(value) == 0 && point == exit_of(func, block) => {}
                Event::Use(value) if lives.start(value) < first => {
                    if worth[value.index()] == 0 {
                        demands[class(value)].invariants.push((value, 0));
                    }
                    worth[value.index()] += weight;
                }
                Event::Use(_) => {}
            });
        }
        for (class, demand) in demands.iter_mut().enumerate() {
            let mut live = 0;
            for change in &changes {
                live += change[class];
                demand.pressure = demand.pressure.max(live as u32);
            }
            for (value, its_worth) in &mut demand.invariants {
                *its_worth = std::mem::take(&mut worth[value.index()]);
            }
        }
        demands
    }

    /// Emits the moves that turn the state at the end of a block into `entry`.
    fn connect(&mut self, from: usize, edge_index: usize, entry: &State) {
        let (exit, edge) = (&self.exits[from], &self.func.blocks[from].edges[edge_index]);
        let home = |value| Place::Home(self.lives.slot_owner(value));
        let source = |value| exit.find(value).map_or(home(value), Place::Real);
        let mut moves: SmallVec<[Move; 8]> = SmallVec::new();
        for (&param, &value) in self.func.blocks[edge.to].params.iter().zip(&edge.args) {
            let to = entry.find(param).map_or(Place::Home(param), Place::Real);
            // With the parameter's size, which an argument that was resized may not have.
            moves.push(Move { value: param, from: source(value), to });
        }
        for real in members(entry.occupied) {
            let value = entry.holders[real.index()];
            if value != exit.holders[real.index()] && self.lives.enters(value, edge.to) {
                moves.push(Move { value, from: source(value), to: Place::Real(real) });
            }
        }
        for real in members(exit.unsaved) {
            let value = exit.holders[real.index()];
            let kept =
                if entry.holders[real.index()] == value { Some(real) } else { entry.find(value) };
            if self.lives.enters(value, edge.to)
                && kept.is_none_or(|r| entry.unsaved & r.bit() == 0)
            {
                moves.push(Move { value, from: Place::Real(real), to: home(value) });
            }
        }
        let start = self.insts.len();
        self.parallel_move(&mut moves);
        self.ranges[from][1 + edge_index] = start..self.insts.len();
    }
}
