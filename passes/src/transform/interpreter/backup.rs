//! A copy of a function or a module, from which a failed alternative is undone.
//!
//! The scope and the functions in it keep their identity, which the pipeline holds on to.

use veclift_ir::*;

pub struct Backup {
    scope: OpId,
    /// A copy of the scope outside the program, unless that is a module.
    copy: Option<OpId>,
    /// For a module, the backups of what it holds.
    members: Vec<Backup>,
}

impl Backup {
    pub fn of(rw: &mut Rewriter, scope: OpId) -> Self {
        if matches!(rw.op(scope), Op::Module(_)) {
            let members: Vec<OpId> = rw.children(scope).collect();
            let members = members.into_iter().map(|member| Self::of(rw, member)).collect();
            return Self { scope, copy: None, members };
        }
        let limbo = rw.new_block(&[]);
        let copy = rw.at(Cursor::End(limbo), |rw| rw.clone_op(scope, &mut ValueMap::default()));
        Self { scope, copy: Some(copy), members: Vec::new() }
    }

    pub fn restore(self, rw: &mut Rewriter) {
        let Self { scope, copy, members } = self;
        members.into_iter().for_each(|member| member.restore(rw));
        let Some(copy) = copy else { return };
        for region in 0..rw.regions(scope).len() {
            rw.detach_region(scope, region).into_iter().for_each(|block| rw.erase_block(block));
            rw.detach_region(copy, region)
                .into_iter()
                .for_each(|block| rw.append_block(scope, region, block));
        }
        let fields = rw.op(copy).clone();
        rw.update_op(scope, |op| *op = fields);
        *rw.attributes_mut(scope) = rw.attributes(copy).clone();
        rw.erase(copy);
    }

    pub fn discard(self, rw: &mut Rewriter) {
        self.members.into_iter().for_each(|member| member.discard(rw));
        self.copy.into_iter().for_each(|copy| rw.erase(copy));
    }
}
