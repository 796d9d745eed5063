//! What a DUMPI record says, with the library's handles and the program's datatypes.

use super::fields::{Handles, Ints, Statuses};
use super::function::Function;
use crate::calls::Sharing;
use crate::trace::{Access, CollectiveKind, Direction, Mode};

/// So many elements of a datatype.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Data {
    pub count: i32,
    pub datatype: u16,
}

/// So many elements for each member, of one datatype or of one each.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Lists<'a> {
    pub counts: Ints<'a>,
    pub datatypes: Handles<'a>,
}

/// One side of a message.
#[derive(Debug, Clone, Copy)]
pub(super) struct Side {
    pub data: Data,
    pub peer: i32,
    pub tag: i32,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Start {
    Blocking,
    Immediate(i32),
    Persistent(i32),
}

#[derive(Debug, Clone)]
pub(super) enum Record<'a> {
    Init,
    Finalize,
    Message {
        mode: Mode,
        side: Side,
        comm: u16,
        start: Start,
        status: Statuses<'a>,
    },
    Exchange {
        sent: Side,
        received: Side,
        comm: u16,
        status: Statuses<'a>,
    },
    /// A probe that found a message.
    Probe {
        source: i32,
        tag: i32,
        comm: u16,
        status: Statuses<'a>,
    },
    /// A wait, or a test that succeeded. It took the requests at the `chosen` indices, or else all.
    Complete {
        requests: Ints<'a>,
        chosen: Option<Ints<'a>>,
        statuses: Statuses<'a>,
    },
    /// `MPI_Request_get_status` found the request complete.
    Peek {
        request: i32,
        status: Statuses<'a>,
    },
    Start(Ints<'a>),
    Cancel(i32),
    Free(i32),
    Collective(Collective<'a>),
    Datatype {
        new: u16,
        shape: Shape<'a>,
    },
    Scope(ScopeCall),
    Window {
        window: u16,
        call: WindowCall,
    },
    File {
        file: u16,
        call: FileCall,
    },
    /// A call that communicates beyond what is modelled.
    Unmodelled(Function),
    /// The program's function at this address is entered.
    Enter(u64),
    Leave(u64),
    /// It does not communicate.
    Local,
}

/// Of a collective's arguments, those that MPI reads on this rank even with `MPI_IN_PLACE`, which
/// leaves no mark.
#[derive(Debug, Clone, Copy)]
pub(super) struct Collective<'a> {
    pub kind: CollectiveKind,
    pub comm: u16,
    pub root: i32,
    pub block: Data,
    /// As in [`crate::calls::Collective`].
    pub counts: Lists<'a>,
    pub received: Lists<'a>,
}

/// What a new datatype is made of.
#[derive(Debug, Clone, Copy)]
pub(super) enum Shape<'a> {
    /// `blocks` of `length` elements each.
    Regular {
        blocks: i32,
        length: i32,
        old: u16,
    },
    Blocks(Lists<'a>),
    Subarray {
        extents: Ints<'a>,
        old: u16,
    },
    DistributedArray,
}

/// A call on groups or communicators. These are kept, and played again for all ranks together.
#[derive(Debug, Clone)]
pub(super) enum ScopeCall {
    Group { new: u16, recipe: GroupRecipe },
    Make { parent: u16, new: u16, recipe: CommRecipe },
    Free(u16),
    Rank { comm: u16, rank: i32 },
}

#[derive(Debug, Clone)]
pub(super) enum GroupRecipe {
    OfCommunicator(u16),
    Union(u16, u16),
    Intersection(u16, u16),
    Difference(u16, u16),
    Including(u16, Vec<Range>),
    Excluding(u16, Vec<Range>),
}

/// Positions from `first` to `last`, both included.
#[derive(Debug, Clone, Copy)]
pub(super) struct Range {
    pub first: i32,
    pub last: i32,
    pub stride: i32,
}

#[derive(Debug, Clone)]
pub(super) enum CommRecipe {
    Copy,
    Split {
        color: i32,
        key: i32,
    },
    OfGroup(u16),
    /// A grid with these extents, or a graph if there are none.
    Topology {
        extents: Vec<i32>,
        reorder: bool,
    },
    /// The part of a grid along the axes that are kept.
    Subgrid {
        kept: Vec<bool>,
    },
}

#[derive(Debug, Clone, Copy)]
pub(super) enum WindowCall {
    Create { comm: u16 },
    Free,
    Group { new: u16 },
    Access { access: Access, data: Data, target: i32 },
    Fence,
    Lock { target: i32, exclusive: bool },
    Unlock { target: i32 },
    Post { group: u16 },
    Start { group: u16 },
    Complete,
    Wait,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum FileCall {
    Open {
        comm: u16,
    },
    Close,
    /// A collective call that moves no data.
    Agree,
    Access {
        direction: Direction,
        sharing: Sharing,
        data: Data,
    },
    /// The first half of a split collective.
    Begin {
        direction: Direction,
        data: Data,
    },
    End,
}
