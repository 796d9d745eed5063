//! Lets several observers see one replay.

use crate::replay::{ActionSpan, Activity, Cause, FlowActivity, Match, Observer, Stall};
use crate::units::Time;

/// Two observers as one. Only the first numbers the causes, and the second may be absent.
pub struct Both<'o, A: ?Sized, B: ?Sized>(pub &'o mut A, pub Option<&'o mut B>);

impl<A: Observer + ?Sized, B: Observer + ?Sized> Observer for Both<'_, A, B> {
    fn process_started(&mut self, process: u32, time: Time) {
        self.0.process_started(process, time);
        self.1.iter_mut().for_each(|second| second.process_started(process, time));
    }

    fn action_started(&mut self, span: &ActionSpan<'_>) {
        self.0.action_started(span);
        self.1.iter_mut().for_each(|second| second.action_started(span));
    }

    fn matched(&mut self, message: &Match) {
        self.0.matched(message);
        self.1.iter_mut().for_each(|second| second.matched(message));
    }

    fn stalled(&mut self, stall: &Stall) {
        self.0.stalled(stall);
        self.1.iter_mut().for_each(|second| second.stalled(stall));
    }

    fn departure(&mut self, flow: &FlowActivity, time: Time) {
        self.0.departure(flow, time);
        self.1.iter_mut().for_each(|second| second.departure(flow, time));
    }

    fn action(&mut self, span: &ActionSpan<'_>) {
        self.0.action(span);
        self.1.iter_mut().for_each(|second| second.action(span));
    }

    fn activity(&mut self, activity: &Activity) -> Cause {
        self.1.iter_mut().for_each(|second| _ = second.activity(activity));
        self.0.activity(activity)
    }

    fn process_ended(&mut self, process: u32, time: Time, cause: Cause) {
        self.0.process_ended(process, time, cause);
        self.1.iter_mut().for_each(|second| second.process_ended(process, time, cause));
    }

    fn live_causes(&mut self, causes: &mut [&mut Cause]) -> usize {
        self.0.live_causes(causes)
    }
}
