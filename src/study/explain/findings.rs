//! The figures, put into a few sentences.

use super::what_if::{FASTER_CORES, IDEAL_NETWORK, NO_CONTENTION};
use super::{Diagnosis, Explanation, WhatIf};
use crate::collective::Library;
use crate::study::without_folders;
use crate::trace::CollectiveKind;
use crate::units::{Duration, Time};

/// A smaller share of the makespan is not worth a sentence.
const NOTABLE: f64 = 0.05;
/// A smaller saving counts as none.
const NEGLIGIBLE: f64 = 0.005;
/// A link that is used for so much of the run is a bottleneck.
const SATURATED: f64 = 0.5;

/// How many other upgrades are set beside the best.
const RIVALS: usize = 3;

fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent < 0.05 => "under 0.1 %".to_owned(),
        percent if !(9.95..99.5).contains(&percent) && percent < 99.95 => format!("{percent:.1} %"),
        percent => format!("{percent:.0} %"),
    }
}

/// `a`, `a and b`, `a, b and c`.
fn listed(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

pub(super) fn of_explanation(explanation: &Explanation) -> Vec<String> {
    let mut sentences = explanation.diagnosis.findings(explanation.makespan);
    if explanation.makespan > Time::ZERO {
        sentences.splice(1..1, advice(&explanation.what_if));
        sentences.extend(efficiency(explanation));
        sentences.extend(algorithms(explanation));
    }
    sentences
}

/// The best upgrade and its rivals, then the bound on what any network can do.
fn advice(what_ifs: &[WhatIf]) -> Vec<String> {
    let named = |name: &str| what_ifs.iter().find(|what_if| what_if.name == name);
    let is_upgrade = |what_if: &&WhatIf| ![NO_CONTENTION, IDEAL_NETWORK].contains(&&*what_if.name);
    let upgrades: Vec<_> = what_ifs.iter().filter(is_upgrade).collect();
    let mut sentences = vec![match &upgrades[..] {
        [best, others @ ..] if best.saving >= NEGLIGIBLE => {
            let saves = |(place, other): (usize, &&WhatIf)| {
                let saving = if other.saving < 0.0005 {
                    "nothing".to_owned()
                } else {
                    percent(other.saving)
                };
                format!("{} {}{saving}", other.name, if place == 0 { "saves " } else { "" })
            };
            let others: Vec<_> = others.iter().take(RIVALS).enumerate().map(saves).collect();
            format!(
                "What helps most is {}: it saves {}, while {}.",
                best.name,
                percent(best.saving),
                listed(&others)
            )
        }
        _ => format!(
            "Neither {} nor a network twice as good makes it notably shorter.",
            FASTER_CORES
        ),
    }];
    if let (Some(ideal), Some(uncontended)) = (named(IDEAL_NETWORK), named(NO_CONTENTION)) {
        sentences.push(match (ideal.saving, uncontended.saving) {
            (ideal, _) if ideal < NEGLIGIBLE => "The network does not matter: even an ideal one saves less than 0.5 %.".to_owned(),
            (ideal, uncontended) if uncontended >= NOTABLE => format!(
                "An ideal network would save {}. Without contention for links, this one would save {}.",
                percent(ideal),
                percent(uncontended)
            ),
            (ideal, _) => format!("An ideal network would save {}.", percent(ideal)),
        });
    }
    sentences
}

/// What to do about a collective that weighs on the path.
fn algorithms(explanation: &Explanation) -> Option<String> {
    let is_heavy = |time: Duration| time >= explanation.makespan.elapsed() * (2.0 * NOTABLE);
    let actions =
        explanation.diagnosis.critical_path.actions.iter().filter(|action| is_heavy(action.time));
    let named = |name: &str| CollectiveKind::from_name(name.strip_prefix('i').unwrap_or(name));
    let kind = actions.filter_map(|action| named(&action.name)).next()?;
    Some(match explanation.setup.mpi.parse() {
        Ok(Library::SimGrid) => format!(
            "This is SimGrid's model of {kind}; `--set mpi=openmpi` or `mpich` runs it as a \
             real library does."
        ),
        _ => format!(
            "`compare --collective {kind}` ranks other algorithms, and says which of them your \
             library has."
        ),
    })
}

/// The losses that are the program's own.
fn efficiency(explanation: &Explanation) -> Option<String> {
    let (balance, serialisation) =
        (explanation.efficiency.load_balance, explanation.efficiency.serialisation);
    let ideal_run = explanation.makespan.elapsed() * explanation.efficiency.transfer;
    let path = &explanation.diagnosis.critical_path.breakdown;
    // Overheads, files, noise and a late start stay on an ideal network, and lower serialisation though nobody
    // takes turns.
    let is_mostly_overhead = (path.overhead + path.start + path.files + path.noise) * 2.0
        > ideal_run * (1.0 - serialisation);
    if explanation.efficiency.parallel < NOTABLE && explanation.efficiency.transfer < NOTABLE {
        None
    } else if balance <= serialisation && balance < 1.0 - 2.0 * NOTABLE {
        Some(format!(
            "The work is uneven: the average rank has {} of the busiest one's.",
            percent(balance)
        ))
    } else if serialisation < 1.0 - 2.0 * NOTABLE && !is_mostly_overhead {
        Some(format!(
            "Ranks take turns: even on an ideal network the busiest one waits for {} of the run.",
            percent(1.0 - serialisation)
        ))
    } else {
        None
    }
}

impl Diagnosis {
    /// What it says of a run that ends at `makespan`, in sentences.
    pub fn findings(&self, makespan: Time) -> Vec<String> {
        if makespan == Time::ZERO {
            return vec!["The run takes no time.".to_owned()];
        }
        let share = |time: Duration| time / makespan.elapsed();
        let mut sentences =
            vec![format!("The run takes {makespan}. Its critical path is {}.", self.causes(share))];
        let path = &self.critical_path;
        let communicates = |name: &str| !["compute", "sleep", "start"].contains(&name);
        if let Some(call) = path.actions.iter().find(|action| communicates(&action.name))
            && share(call.time) >= NOTABLE
        {
            let (name, cause) = (&call.name, call.breakdown.largest().0);
            sentences.push(format!(
                "The costliest call is {name}, with {} of the path; its largest part is {cause}.",
                percent(share(call.time))
            ));
        }
        if let Some(place) =
            path.locations.first().filter(|place| share(place.time) >= 2.0 * NOTABLE)
        {
            sentences.push(format!(
                "{} accounts for {} of the path.",
                without_folders(&place.name),
                percent(share(place.time))
            ));
        }
        // In an even run too the path may stay on one rank, but then nobody waits for it.
        let waiting: Duration = self.waits.parts().into_iter().map(|(_, time)| time).sum();
        if let [first, second, ..] = &path.ranks[..]
            && share(waiting) >= NOTABLE
            && share(first.time) >= 0.5
            && first.time > second.time * 3.0
        {
            sentences.push(format!(
                "Rank {} alone holds {} of the path.",
                first.name,
                percent(share(first.time))
            ));
        }
        let waits = [
            (self.waits.late_sender, "for late senders"),
            (self.waits.late_receiver, "for late receivers"),
            (self.waits.at_collective, "for others to reach a collective"),
            (
                self.waits.for_progress,
                "for others to call MPI, without which its messages do not move",
            ),
        ];
        let waits = waits.into_iter().filter(|(time, _)| share(*time) >= NOTABLE);
        let waits: Vec<_> = waits
            .map(|(time, reason)| format!("{} of the run {reason}", percent(share(time))))
            .collect();
        if !waits.is_empty() {
            sentences.push(format!("The average rank waits {}.", listed(&waits)));
        }
        sentences.extend(self.worst_wait(share));
        if let Some(link) = self.links.first().filter(|link| link.utilisation >= SATURATED) {
            sentences.push(format!(
                "The busiest link, {}, carries {} of what it could.",
                link.name,
                percent(link.utilisation)
            ));
        }
        sentences
    }

    /// The line that waits most, the rank that it waits for, and what keeps that rank.
    fn worst_wait(&self, share: impl Fn(Duration) -> f64) -> Option<String> {
        let longest =
            self.sites.iter().max_by(|a, b| a.times.waiting.0.total_cmp(&b.times.waiting.0));
        let Some(site) = longest else {
            let late = self.late.first().filter(|late| share(late.waiting) >= NOTABLE)?;
            return Some(format!(
                "Waiting for rank {}, which is late in {}, takes {} of the run.",
                late.rank,
                late.code(),
                percent(share(late.waiting))
            ));
        };
        let late = site.times.late.first().filter(|_| share(site.times.waiting) >= NOTABLE)?;
        Some(format!(
            "The {} at {} waits for {} of the run, most of all for rank {}, which is late in {}.",
            site.call.as_deref().unwrap_or("call"),
            without_folders(&site.site),
            percent(share(site.times.waiting)),
            late.rank,
            late.code()
        ))
    }

    /// The largest causes, from the largest: `61 % computation and 30 % latency`.
    fn causes(&self, share: impl Fn(Duration) -> f64) -> String {
        let (parts, cores) = (&self.critical_path.breakdown, self.critical_path.core_contention);
        let mut causes = [
            (parts.compute, "computation"),
            (parts.latency, "latency"),
            (parts.transfer, "data transfer"),
            (parts.contention - cores, "contention for links"),
            (cores, "contention for cores"),
            (parts.memory, "contention for node memory"),
            (parts.overhead, "processor time for messages"),
            (parts.adapter, "waiting for the adapter's message rate"),
            (parts.reduction, "arithmetic of reductions"),
            (parts.progress, "transfers that waited for progress"),
            (parts.noise, "system noise"),
            (parts.files, "file I/O"),
            (parts.sleep, "sleep"),
            (parts.start, "waiting for a job to start"),
        ];
        causes.sort_by(|(a, _), (b, _)| b.0.total_cmp(&a.0));
        let notable = causes.into_iter().filter(|(time, _)| share(*time) >= NOTABLE);
        listed(
            &notable
                .map(|(time, name)| format!("{} {name}", percent(share(time))))
                .collect::<Vec<_>>(),
        )
    }
}
