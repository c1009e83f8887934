//! Turns statements into a list with jumps, so that a work-item can stop at a barrier and go on later.

use rustc_hash::FxHashMap;

use crate::case::{Block, Case, Statement};
use crate::expression::Expression;

/// An index into [`Code::targets`].
pub type Target = usize;

pub enum Action<'a> {
    /// Performs the statement itself, which holds no others.
    Perform,
    Jump(Target),
    JumpUnless(&'a Expression, Target),
    Switch(&'a Expression, Vec<(i128, Target)>, Target),
    /// Starts counting the iterations of the loop with this index.
    EnterLoop(usize),
    Iterate(usize),
}

pub struct Instruction<'a> {
    pub action: Action<'a>,
    pub statement: &'a Statement,
    /// The loops around it, in its own function.
    pub loops: Vec<usize>,
}

#[derive(Default)]
pub struct Code<'a> {
    /// `None` ends a function.
    pub instructions: Vec<Option<Instruction<'a>>>,
    /// Where each jump goes. A label that a reducer has removed is nowhere.
    pub targets: Vec<Option<usize>>,
    /// Where each helper starts. The kernel starts at 0.
    pub helpers: Vec<usize>,
    pub loop_count: usize,
}

#[derive(Default)]
struct Flattener<'a> {
    code: Code<'a>,
    labels: FxHashMap<usize, Target>,
    loops: Vec<usize>,
    breaks: Vec<Target>,
    continues: Vec<Target>,
}

pub fn flatten(case: &Case) -> Code<'_> {
    let mut flattener = Flattener::default();
    flattener.function(&case.body);
    for helper in &case.helpers {
        let start = flattener.code.instructions.len();
        flattener.code.helpers.push(start);
        flattener.function(&helper.body);
    }
    flattener.code
}

impl<'a> Flattener<'a> {
    fn function(&mut self, body: &'a Block) {
        self.block(body);
        self.code.instructions.push(None);
    }

    fn block(&mut self, block: &'a Block) {
        for statement in block {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &'a Statement) {
        match statement {
            Statement::If {
                condition,
                then,
                otherwise,
            } => {
                let (second, end) = (self.target(), self.target());
                self.emit(statement, Action::JumpUnless(condition, second));
                self.block(then);
                self.emit(statement, Action::Jump(end));
                self.place(second);
                self.block(otherwise);
                self.place(end);
            }
            Statement::For {
                condition,
                step,
                body,
            } => self.looping(statement, |this, next, end| {
                this.emit(statement, Action::JumpUnless(condition, end));
                this.block(body);
                this.place(next);
                this.block(step);
            }),
            Statement::DoWhile { body, condition } => self.looping(statement, |this, next, end| {
                this.block(body);
                this.place(next);
                this.emit(statement, Action::JumpUnless(condition, end));
            }),
            Statement::Switch { value, arms } => self.switch(statement, value, arms),
            Statement::Break => self.leave(statement, self.breaks.last().copied()),
            Statement::Continue => self.leave(statement, self.continues.last().copied()),
            Statement::Label(label) => {
                let target = self.label(*label);
                self.place(target);
            }
            Statement::Goto(label) => {
                let target = self.label(*label);
                self.emit(statement, Action::Jump(target));
            }
            _ => self.emit(statement, Action::Perform),
        }
    }

    /// Emits a loop around what `inside` emits, given the targets of `continue` and `break`.
    fn looping(&mut self, statement: &'a Statement, inside: impl Fn(&mut Self, Target, Target)) {
        let (start, next, end) = (self.target(), self.target(), self.target());
        let index = self.code.loop_count;
        self.code.loop_count += 1;
        self.emit(statement, Action::EnterLoop(index));
        self.place(start);
        self.emit(statement, Action::Iterate(index));
        self.loops.push(index);
        self.breaks.push(end);
        self.continues.push(next);
        inside(self, next, end);
        self.loops.pop();
        self.breaks.pop();
        self.continues.pop();
        self.emit(statement, Action::Jump(start));
        self.place(end);
    }

    fn switch(
        &mut self,
        statement: &'a Statement,
        value: &'a Expression,
        arms: &'a [(Option<i128>, Block)],
    ) {
        let end = self.target();
        let starts: Vec<Target> = arms.iter().map(|_| self.target()).collect();
        let mut table = Vec::new();
        let mut default = end;
        for ((label, _), &start) in arms.iter().zip(&starts) {
            match label {
                Some(label) => table.push((*label, start)),
                None => default = start,
            }
        }
        self.emit(statement, Action::Switch(value, table, default));
        self.breaks.push(end);
        for ((_, body), start) in arms.iter().zip(starts) {
            self.place(start);
            self.block(body);
        }
        self.breaks.pop();
        self.place(end);
    }

    fn leave(&mut self, statement: &'a Statement, target: Option<Target>) {
        let target = target.unwrap_or_else(|| self.target());
        self.emit(statement, Action::Jump(target));
    }

    fn emit(&mut self, statement: &'a Statement, action: Action<'a>) {
        self.code.instructions.push(Some(Instruction {
            action,
            statement,
            loops: self.loops.clone(),
        }));
    }

    fn target(&mut self) -> Target {
        self.code.targets.push(None);
        self.code.targets.len() - 1
    }

    fn label(&mut self, label: usize) -> Target {
        let fresh = self.target();
        *self.labels.entry(label).or_insert(fresh)
    }

    fn place(&mut self, target: Target) {
        self.code.targets[target] = Some(self.code.instructions.len());
    }
}
