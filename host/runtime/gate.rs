//! One call's rights, with the record of how it used them.

use super::audit::Audit;
use super::{Grant, Rights};

const THE_COMMAND: &str = "`toolpen plugin allow";

pub struct Gate {
    pub rights: Rights,
    pub audit: Audit,
}

impl Gate {
    pub fn check(&self, wanted: impl Into<Grant>) -> Result<(), String> {
        self.rights
            .check(&wanted.into())
            .inspect_err(|refusal| self.audit.entry().refused.add(refusal))
    }

    /// Records the problem if it is a glob's refusal, and gives it back.
    pub fn noting(&self, problem: String) -> String {
        if problem.contains(THE_COMMAND) {
            self.audit.entry().refused.add(&problem);
        }
        problem
    }

    /// A plugin may hide a refusal or reword it, and `wasi:http` has no words for one at all.
    pub fn with_refusals(&self, mut problem: String) -> String {
        let entry = self.audit.entry();
        for refusal in
            entry.refused.0.iter().filter(|refusal| refusal.contains(THE_COMMAND)).take(3)
        {
            if !problem.contains(refusal) {
                problem += &format!("\nRefused: {refusal}");
            }
        }
        problem
    }
}
