//! Decision tables as MPICH's selection files.
//!
//! Such a file is a tree of JSON objects. The keys of an object are conditions, tried in order, and
//! a leaf names an algorithm. It replaces MPICH's whole selection, so it has to cover every
//! collective: where the table is silent, it holds the decisions that we replay MPICH by.

use serde_json::{Map, Value, json};

use crate::collective::choice::Choice;
use crate::collective::decision::mpich::{Case, Condition, cases};
use crate::collective::library::Library;
use crate::collective::offer::Offer;
use crate::collective::table::{Bands, DecisionTable};
use crate::trace::CollectiveKind::{self, *};

/// The collectives that MPICH's device runs by hosts, without asking the file.
const BY_DEVICE: [CollectiveKind; 4] = [Bcast, Reduce, Allreduce, Scan];

/// The control variables that make the file at `path` take effect.
pub fn settings(table: &DecisionTable, path: &str) -> Vec<(String, String)> {
    let file = ("MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE".to_owned(), path.to_owned());
    let ruled =
        BY_DEVICE.into_iter().chain([Barrier]).filter(|kind| !table.rules(*kind).is_empty());
    let device_off = |kind: CollectiveKind| {
        (format!("MPIR_CVAR_{}_DEVICE_COLLECTIVE", kind.name().to_uppercase()), "0".to_owned())
    };
    [file].into_iter().chain(ruled.map(device_off)).collect()
}

pub fn of(table: &DecisionTable) -> Value {
    let mut collectives = Map::new();
    let mut add = |name: String, within: Value, between: Value| {
        let by_type = json!({ "comm_type=intra": within, "comm_type=inter": between });
        collectives.insert(format!("collective={name}"), by_type);
    };
    for nonblocking in [false, true] {
        for kind in CollectiveKind::ALL {
            let call = Call { kind, nonblocking };
            add(call.name(), call.guarded(call.by_hierarchy(table)), call.between_groups());
        }
    }
    add(
        "alltoallw".to_owned(),
        in_place_or(
            leaf("alltoallw", "intra_pairwise_sendrecv_replace"),
            leaf("alltoallw", "intra_scattered"),
        ),
        leaf("alltoallw", "inter_pairwise_exchange"),
    );
    add(
        "ialltoallw".to_owned(),
        in_place_or(
            leaf("ialltoallw", "intra_sched_inplace"),
            leaf("ialltoallw", "intra_sched_blocked"),
        ),
        leaf("ialltoallw", "inter_sched_pairwise_exchange"),
    );
    for exchange in ["allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw"] {
        for (prefix, algorithm) in [("", "allcomm_nb"), ("i", "allcomm_sched_linear")] {
            let name = format!("{prefix}neighbor_{exchange}");
            add(name.clone(), leaf(&name, algorithm), leaf(&name, algorithm));
        }
    }
    Value::Object(collectives)
}

fn leaf(collective: &str, algorithm: &str) -> Value {
    let (first, rest) = collective.split_at(1);
    json!({ format!("algorithm=MPIR_{}{rest}_{algorithm}", first.to_uppercase()): {} })
}

fn in_place_or(in_place: Value, otherwise: Value) -> Value {
    yes_or_no("is_sendbuf_inplace", in_place, otherwise)
}

fn yes_or_no(question: &str, yes: Value, no: Value) -> Value {
    json!({ format!("{question}=yes"): yes, format!("{question}=no"): no })
}

/// In some places of a tree, MPICH takes `comm_size<8` to hold on 8 ranks. It has no such fault
/// with `<=`.
fn below(limit: u64) -> String {
    format!("<={}", limit - 1)
}

/// Branches that each hold from a least value of `quantity` up to that of the next.
fn by_range(quantity: &str, branches: Vec<(u64, Value)>) -> Value {
    if let [(_, only)] = &branches[..] {
        return only.clone();
    }
    let limits = branches.iter().skip(1).map(|(from, _)| format!("{quantity}{}", below(*from)));
    let keys = limits.chain([format!("{quantity}=any")]);
    keys.zip(branches.iter().map(|(_, branch)| branch.clone())).collect()
}

/// One of the two forms of a collective.
#[derive(Clone, Copy)]
struct Call {
    kind: CollectiveKind,
    nonblocking: bool,
}

impl Call {
    fn name(self) -> String {
        format!("{}{}", if self.nonblocking { "i" } else { "" }, self.kind)
    }

    /// The leaf for the algorithm that the blocking form has under `name`.
    fn algorithm(self, name: &str) -> Value {
        let full_name = match (self.kind, self.nonblocking, name) {
            // Its own name differs from version to version, so it goes through the other form.
            (Barrier, false, _) => "allcomm_nb".to_owned(),
            (Barrier, true, _) => "intra_sched_recursive_doubling".to_owned(),
            (Gatherv | Scatterv, false, _) => "allcomm_linear".to_owned(),
            (Gatherv | Scatterv, true, _) => "allcomm_sched_linear".to_owned(),
            (Alltoall, true, "scattered") => "intra_sched_permuted_sendrecv".to_owned(),
            (Alltoallv, true, "scattered") => "intra_sched_blocked".to_owned(),
            (_, true, "pairwise_sendrecv_replace") => "intra_sched_inplace".to_owned(),
            (_, true, _) => format!("intra_sched_{name}"),
            (_, false, _) => format!("intra_{name}"),
        };
        leaf(&self.name(), &full_name)
    }

    /// `usual`, but for the calls that only one algorithm gets right. Traces do not tell them apart.
    fn guarded(self, usual: Value) -> Value {
        match self.kind {
            Reduce => yes_or_no("is_op_built_in", usual, self.algorithm("binomial")),
            Allreduce => yes_or_no("is_op_built_in", usual, self.algorithm("recursive_doubling")),
            ReduceScatter | ReduceScatterBlock => {
                yes_or_no("is_commutative", usual, self.algorithm("recursive_doubling"))
            }
            Alltoall | Alltoallv => in_place_or(self.algorithm("pairwise_sendrecv_replace"), usual),
            _ => usual,
        }
    }

    /// The table speaks of the program's communicators, not of those that MPICH makes of them.
    fn by_hierarchy(self, table: &DecisionTable) -> Value {
        let flat = self.tree(cases(self.kind, self.nonblocking));
        let by_hosts = match self.kind {
            ReduceScatterBlock => {
                return self.ruled(table, self.kind, &self.ruled(table, ReduceScatter, &flat));
            }
            Allreduce if self.nonblocking => return self.ruled(table, self.kind, &flat),
            Scan => yes_or_no("is_node_consecutive", self.algorithm("smp"), flat.clone()),
            _ if BY_DEVICE.contains(&self.kind) => self.algorithm("smp"),
            _ => return self.ruled(table, self.kind, &flat),
        };
        json!({
            "comm_hierarchy=parent": self.ruled(table, self.kind, &by_hosts),
            "comm_hierarchy=flat": self.ruled(table, self.kind, &flat),
            "comm_hierarchy=any": flat,
        })
    }

    /// The rules that `table` has for `kind`, with `otherwise` for the calls that they do not cover.
    fn ruled(self, table: &DecisionTable, kind: CollectiveKind, otherwise: &Value) -> Value {
        let row = |(ranks, bands): (u32, Bands)| {
            // A table goes by the block where MPICH goes by the total.
            let (quantity, scale) = match kind {
                Allgather | Allgatherv | ReduceScatterBlock => ("total_msg_size", ranks.into()),
                ReduceScatter => ("total_msg_size", 1),
                _ => ("avg_msg_size", 1),
            };
            let band = |(from, choice): (u64, Option<Choice>)| {
                let offer = choice.and_then(|choice| Offer::of(Library::Mpich, choice));
                let branch =
                    offer.map_or_else(|| otherwise.clone(), |offer| self.chosen(offer.name));
                (from.saturating_mul(scale), branch)
            };
            // MPICH keeps a limit in an `int`.
            let bands = bands.into_iter().map(band).filter(|band| i32::try_from(band.0).is_ok());
            (ranks.into(), by_range(quantity, bands.collect()))
        };
        by_range("comm_size", table.rows(kind).into_iter().map(row).collect())
    }

    /// The algorithm called `name`, and another for the calls that it would abort on.
    fn chosen(self, name: &'static str) -> Value {
        use Condition::{PowerOfTwo, TooShortToHalve};
        match (self.kind, name) {
            (Bcast, "scatter_recursive_doubling_allgather") => {
                self.tree(&[(&[PowerOfTwo], name), (&[], "scatter_ring_allgather")])
            }
            (Allgather | Allgatherv, "recursive_doubling") => {
                self.tree(&[(&[PowerOfTwo], name), (&[], "brucks")])
            }
            (Reduce, "reduce_scatter_gather") => {
                self.tree(&[(&[TooShortToHalve], "binomial"), (&[], name)])
            }
            (Allreduce, "reduce_scatter_allgather") => {
                self.tree(&[(&[TooShortToHalve], "recursive_doubling"), (&[], name)])
            }
            _ => self.algorithm(name),
        }
    }

    /// MPICH does not back out of a branch, so each condition that fails leads to all later cases.
    fn tree(self, cases: &[Case]) -> Value {
        let ((conditions, name), later) = cases.split_first().expect("the last case always holds");
        conditions.iter().rev().fold(self.algorithm(name), |then, condition| {
            let (quantity, test) = match condition {
                Condition::SizeBelow(limit) => ("avg_msg_size", below(*limit)),
                Condition::TotalBelow(limit) => ("total_msg_size", below(*limit)),
                Condition::RanksBelow(limit) => ("comm_size", below(*limit)),
                Condition::PowerOfTwo => ("comm_size", "=pow2".to_owned()),
                Condition::TooShortToHalve => ("count", "<pow2".to_owned()),
            };
            json!({ format!("{quantity}{test}"): then, format!("{quantity}=any"): self.tree(later) })
        })
    }

    /// The algorithm for an intercommunicator. Scans have none, and never get this far.
    fn between_groups(self) -> Value {
        let algorithm = match (self.kind, self.nonblocking) {
            (Gatherv | Scatterv, _) => return self.algorithm("linear"),
            (Scan | Exscan, _) => return self.algorithm("recursive_doubling"),
            (Barrier, _) => "bcast",
            (Bcast, false) => "remote_send_local_bcast",
            (Bcast, true) => "flat",
            (Reduce, _) => "local_reduce_remote_send",
            (Allreduce, false) => "reduce_exchange_bcast",
            (Allreduce, true) => "remote_reduce_local_bcast",
            (Alltoall | Alltoallv, _) => "pairwise_exchange",
            (Gather, true) => "long",
            (Gather | Scatter, _) => "linear",
            (Allgather, _) => "local_gather_remote_bcast",
            (Allgatherv, _) => "remote_gather_local_bcast",
            (ReduceScatter | ReduceScatterBlock, false) => "remote_reduce_local_scatter",
            (ReduceScatter | ReduceScatterBlock, true) => "remote_reduce_local_scatterv",
        };
        let form = if self.nonblocking { "inter_sched" } else { "inter" };
        leaf(&self.name(), &format!("{form}_{algorithm}"))
    }
}
