//! Turns a plugin's steps and the host's heartbeats into progress that rises with every report, as
//! MCP requires.

use crate::base::activity::Step;

/// After this many reports without a step, the position is halfway to the next.
const REPORTS_TO_HALFWAY: f64 = 60.0;

pub struct Progress {
    /// Its whole part is the number of finished steps.
    pub position: f64,
    pub total: Option<u32>,
    pub message: String,
}

#[derive(Default)]
pub struct ProgressMeter {
    done: u32,
    total: Option<u32>,
    reports_since_step: u32,
}

impl ProgressMeter {
    pub fn step(&mut self, Step { done, total, message }: Step) -> Progress {
        self.total = (total > 0).then_some(total);
        if done <= self.done {
            return self.tick(message);
        }
        self.done = done;
        self.reports_since_step = 0;
        self.report(message)
    }

    /// A report without a new step.
    pub fn tick(&mut self, message: String) -> Progress {
        self.reports_since_step += 1;
        self.report(message)
    }

    fn report(&self, message: String) -> Progress {
        // Between steps the position creeps towards the next one, and never reaches it.
        let reports = f64::from(self.reports_since_step);
        let position = f64::from(self.done) + reports / (reports + REPORTS_TO_HALFWAY);
        Progress { position, total: self.total, message }
    }
}
