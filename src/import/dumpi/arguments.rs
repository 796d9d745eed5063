//! Parses the arguments of each call that a replay needs.

use nom::Parser;
use nom::combinator::{cond, success};
use nom::sequence::{preceded, terminated};

use super::fields::{
    Handles, Ints, Mask, Parsed, Statuses, byte, flag, handle, handles, int, ints, long, several,
    text,
};
use super::function::Function::{self, *};
use super::record::{
    Collective, CommRecipe, Data, FileCall, GroupRecipe, Lists, Range, Record, ScopeCall, Shape,
    Side, Start as Form, WindowCall,
};
use crate::calls::Sharing;
use crate::trace::{Access, CollectiveKind as Kind, Direction, Mode};

#[inline]
pub(super) fn parse(function: Function, mask: Mask, input: &[u8]) -> Parsed<'_, Record<'_>> {
    let status = |input| mask.statuses(input);
    let if_found = |(found, record)| if found { record } else { Record::Local };
    let complete = |requests, chosen, statuses| Record::Complete { requests, chosen, statuses };
    let requests = || preceded(int, ints);
    match function {
        Send | Bsend | Ssend | Rsend | Recv | Isend | Ibsend | Issend | Irsend | Irecv
        | SendInit | BsendInit | SsendInit | RsendInit | RecvInit => message(function, mask, input),
        Sendrecv => (side, side, handle, status)
            .map(|(sent, received, comm, status)| Record::Exchange { sent, received, comm, status })
            .parse(input),
        SendrecvReplace => (side, int, int, handle, status)
            .map(|(sent, peer, tag, comm, status)| Record::Exchange {
                sent,
                received: Side { peer, tag, ..sent },
                comm,
                status,
            })
            .parse(input),
        Probe | Iprobe => (int, int, handle, cond(function == Iprobe, flag), status)
            .map(|(source, tag, comm, found, status)| {
                if_found((found != Some(false), Record::Probe { source, tag, comm, status }))
            })
            .parse(input),
        Wait => {
            (Ints::single, status).map(|(one, status)| complete(one, None, status)).parse(input)
        }
        Test => (Ints::single, flag, status)
            .map(|(one, found, status)| if_found((found, complete(one, None, status))))
            .parse(input),
        Waitall | Testall => (requests(), cond(function == Testall, flag), status)
            .map(|(all, found, statuses)| {
                if_found((found != Some(false), complete(all, None, statuses)))
            })
            .parse(input),
        Waitany | Testany => (requests(), Ints::single, cond(function == Testany, flag), status)
            .map(|(all, index, found, status)| {
                if_found((found != Some(false), complete(all, Some(index), status)))
            })
            .parse(input),
        Waitsome | Testsome => (requests(), int, ints, status)
            .map(|(all, found, indices, statuses)| {
                if_found((found > 0, complete(all, Some(indices), statuses)))
            })
            .parse(input),
        RequestGetStatus => (int, flag, status)
            .map(|(request, found, status)| if_found((found, Record::Peek { request, status })))
            .parse(input),
        Start => Ints::single.map(Record::Start).parse(input),
        Startall => requests().map(Record::Start).parse(input),
        Cancel => int.map(Record::Cancel).parse(input),
        RequestFree => int.map(Record::Free).parse(input),
        Init => several(text).map(|_arguments| Record::Init).parse(input),
        InitThread => (several(text), byte, byte).map(|_| Record::Init).parse(input),
        Finalize => Ok((input, Record::Finalize)),
        Enter => long.map(Record::Enter).parse(input),
        Leave => long.map(Record::Leave).parse(input),
        Barrier | Bcast | Gather | Gatherv | Scatter | Scatterv | Allgather | Allgatherv
        | Alltoall | Alltoallv | Alltoallw | Reduce | Allreduce | ReduceScatter | Scan | Exscan => {
            collective(function, input).map(|(rest, call)| (rest, Record::Collective(call)))
        }
        TypeContiguous
        | TypeVector
        | TypeHvector
        | TypeCreateHvector
        | TypeIndexed
        | TypeHindexed
        | TypeCreateHindexed
        | TypeCreateIndexedBlock
        | TypeStruct
        | TypeCreateStruct
        | TypeCreateSubarray
        | TypeCreateDarray
        | TypeDup
        | TypeCreateResized => (|input| shape(function, input), handle)
            .map(|(shape, new)| Record::Datatype { new, shape })
            .parse(input),
        CommGroup | GroupUnion | GroupIntersection | GroupDifference | GroupIncl | GroupExcl
        | GroupRangeIncl | GroupRangeExcl => (|input| group(function, input), handle)
            .map(|(recipe, new)| Record::Scope(ScopeCall::Group { new, recipe }))
            .parse(input),
        CommDup | CommCreate | CommSplit | CartCreate | GraphCreate | CartSub => {
            (|input| communicator(function, input), handle)
                .map(|((parent, recipe), new)| {
                    Record::Scope(ScopeCall::Make { parent, new, recipe })
                })
                .parse(input)
        }
        GroupFree => handle.map(|_| Record::Local).parse(input),
        CommFree => handle.map(|comm| Record::Scope(ScopeCall::Free(comm))).parse(input),
        CommRank => (handle, int)
            .map(|(comm, rank)| Record::Scope(ScopeCall::Rank { comm, rank }))
            .parse(input),
        IntercommCreate | IntercommMerge | CommAccept | CommConnect | CommJoin | CommSpawn
        | CommSpawnMultiple => {
            connection(function, input).map(|(rest, ())| (rest, Record::Unmodelled(function)))
        }
        Put | Get | Accumulate | WinCreate | WinFree | WinGetGroup | WinFence | WinLock
        | WinUnlock | WinPost | WinStart | WinComplete | WinWait | WinTest => {
            window(function, input)
        }
        _ => file(function, mask, input),
    }
}

#[inline]
fn data(input: &[u8]) -> Parsed<'_, Data> {
    (int, handle).map(|(count, datatype)| Data { count, datatype }).parse(input)
}

#[inline]
fn side(input: &[u8]) -> Parsed<'_, Side> {
    (data, int, int).map(|(data, peer, tag)| Side { data, peer, tag }).parse(input)
}

#[inline]
fn message(function: Function, mask: Mask, input: &[u8]) -> Parsed<'_, Record<'_>> {
    let mode = match function {
        Bsend | Ibsend | BsendInit => Mode::BufferedSend,
        Ssend | Issend | SsendInit => Mode::SynchronousSend,
        Recv | Irecv | RecvInit => Mode::Receive,
        _ => Mode::Send,
    };
    let (input, (side, comm)) = (side, handle).parse(input)?;
    let (input, start) = match function {
        Send | Bsend | Ssend | Rsend | Recv => (input, Form::Blocking),
        Isend | Ibsend | Issend | Irsend | Irecv => int.map(Form::Immediate).parse(input)?,
        _ => int.map(Form::Persistent).parse(input)?,
    };
    let (input, status) =
        if function == Recv { mask.statuses(input)? } else { (input, Statuses::default()) };
    Ok((input, Record::Message { mode, side, comm, start, status }))
}

/// Counts, their displacements, and one datatype.
fn lists(input: &[u8]) -> Parsed<'_, Lists<'_>> {
    (ints, ints, Handles::single)
        .map(|(counts, _, datatypes)| Lists { counts, datatypes })
        .parse(input)
}

/// Counts, their displacements, and a datatype for each.
fn typed_lists(input: &[u8]) -> Parsed<'_, Lists<'_>> {
    (ints, ints, handles).map(|(counts, _, datatypes)| Lists { counts, datatypes }).parse(input)
}

fn collective(function: Function, input: &[u8]) -> Parsed<'_, Collective<'_>> {
    let kind = match function {
        Alltoallw => Some(Kind::Alltoallv),
        _ => Kind::from_name(function.into()),
    };
    let (kind, none) = (kind.ok_or(nom::Err::Failure(()))?, Lists::default());
    let call =
        |block, root, comm| Collective { kind, comm, root, block, counts: none, received: none };
    let listed =
        |counts, received, comm| Collective { counts, received, ..call(Data::default(), 0, comm) };
    // The root alone has the last arguments of a gather or scatter.
    let root_counts =
        |me, root| cond(me == root, terminated(ints, ints)).map(Option::unwrap_or_default);
    match function {
        Barrier => handle.map(|comm| call(Data::default(), 0, comm)).parse(input),
        Bcast => {
            (data, int, handle).map(|(block, root, comm)| call(block, root, comm)).parse(input)
        }
        Reduce => (data, byte, int, handle)
            .map(|(block, _operator, root, comm)| call(block, root, comm))
            .parse(input),
        Allreduce | Scan | Exscan => {
            (data, byte, handle).map(|(block, _operator, comm)| call(block, 0, comm)).parse(input)
        }
        Allgather | Alltoall => {
            (data, data, handle).map(|(_sent, block, comm)| call(block, 0, comm)).parse(input)
        }
        Gather | Scatter => {
            let (input, (me, own, root, comm)) = (int, data, int, handle).parse(input)?;
            cond(me == root, data).map(|block| call(block.unwrap_or(own), root, comm)).parse(input)
        }
        Gatherv => {
            let (input, (me, _size, own, root, comm)) =
                (int, int, data, int, handle).parse(input)?;
            let (input, (counts, datatypes)) =
                (root_counts(me, root), Handles::single).parse(input)?;
            Ok((
                input,
                Collective { received: Lists { counts, datatypes }, ..call(own, root, comm) },
            ))
        }
        Scatterv => {
            let (input, (me, _size, datatypes, own, root, comm)) =
                (int, int, Handles::single, data, int, handle).parse(input)?;
            let (input, counts) = root_counts(me, root).parse(input)?;
            Ok((input, Collective { counts: Lists { counts, datatypes }, ..call(own, root, comm) }))
        }
        Allgatherv => (int, data, lists, handle)
            .map(|(_size, _sent, blocks, comm)| listed(blocks, none, comm))
            .parse(input),
        Alltoallv | Alltoallw => {
            let lists = if function == Alltoallv { lists } else { typed_lists };
            (int, lists, lists, handle)
                .map(|(_size, sent, received, comm)| listed(sent, received, comm))
                .parse(input)
        }
        _ => (int, ints, Handles::single, byte, handle)
            .map(|(_size, counts, datatypes, _operator, comm)| {
                listed(Lists { counts, datatypes }, none, comm)
            })
            .parse(input),
    }
}

fn shape(function: Function, input: &[u8]) -> Parsed<'_, Shape<'_>> {
    let regular = |blocks, length, old| Shape::Regular { blocks, length, old };
    match function {
        TypeDup => handle.map(|old| regular(1, 1, old)).parse(input),
        TypeCreateResized => {
            terminated(handle, (int, int)).map(|old| regular(1, 1, old)).parse(input)
        }
        TypeContiguous => (int, handle).map(|(length, old)| regular(1, length, old)).parse(input),
        TypeVector | TypeHvector | TypeCreateHvector => (int, int, int, handle)
            .map(|(blocks, length, _stride, old)| regular(blocks, length, old))
            .parse(input),
        TypeCreateIndexedBlock => (int, int, ints, handle)
            .map(|(blocks, length, _displacements, old)| regular(blocks, length, old))
            .parse(input),
        TypeStruct | TypeCreateStruct => preceded(int, typed_lists).map(Shape::Blocks).parse(input),
        TypeCreateSubarray => (int, ints, ints, ints, byte, handle)
            .map(|(_axes, _whole, extents, _starts, _order, old)| Shape::Subarray { extents, old })
            .parse(input),
        TypeCreateDarray => (int, int, int, ints, text, ints, ints, byte, handle)
            .map(|_| Shape::DistributedArray)
            .parse(input),
        _ => preceded(int, lists).map(Shape::Blocks).parse(input),
    }
}

fn group(function: Function, input: &[u8]) -> Parsed<'_, GroupRecipe> {
    let (input, old) = handle(input)?;
    let single = |position| Range { first: position, last: position, stride: 1 };
    let triplet = |input| {
        let range = |list: Ints<'_>| {
            Some(Range { first: list.get(0)?, last: list.get(1)?, stride: list.get(2)? })
        };
        ints.map_opt(range).parse(input)
    };
    let (input, ranges) = match function {
        GroupIncl | GroupExcl => {
            preceded(int, ints).map(|list| list.iter().map(single).collect()).parse(input)?
        }
        GroupRangeIncl | GroupRangeExcl => preceded(int, several(triplet)).parse(input)?,
        _ => (input, Vec::new()),
    };
    match function {
        CommGroup => Ok((input, GroupRecipe::OfCommunicator(old))),
        GroupUnion => handle.map(|other| GroupRecipe::Union(old, other)).parse(input),
        GroupIntersection => handle.map(|other| GroupRecipe::Intersection(old, other)).parse(input),
        GroupDifference => handle.map(|other| GroupRecipe::Difference(old, other)).parse(input),
        GroupIncl | GroupRangeIncl => Ok((input, GroupRecipe::Including(old, ranges))),
        _ => Ok((input, GroupRecipe::Excluding(old, ranges))),
    }
}

/// The parent, and how the new communicator is made from it.
fn communicator(function: Function, input: &[u8]) -> Parsed<'_, (u16, CommRecipe)> {
    match function {
        CommDup => (handle, success(CommRecipe::Copy)).parse(input),
        CommCreate => (handle, handle.map(CommRecipe::OfGroup)).parse(input),
        CommSplit => {
            (handle, (int, int).map(|(color, key)| CommRecipe::Split { color, key })).parse(input)
        }
        CartCreate => (handle, int, ints, ints, flag)
            .map(|(parent, _axes, extents, _periods, reorder)| {
                (parent, CommRecipe::Topology { extents: extents.iter().collect(), reorder })
            })
            .parse(input),
        GraphCreate => (int, handle, (int, ints, ints), flag)
            .map(|(_edges, parent, _graph, reorder)| {
                (parent, CommRecipe::Topology { extents: Vec::new(), reorder })
            })
            .parse(input),
        _ => (int, handle, ints)
            .map(|(_axes, parent, kept)| {
                (parent, CommRecipe::Subgrid { kept: kept.iter().map(|flag| flag != 0).collect() })
            })
            .parse(input),
    }
}

/// Steps over a call that reaches beyond one group of the job.
fn connection(function: Function, input: &[u8]) -> Parsed<'_, ()> {
    let texts = |input| several(text)(input);
    match function {
        IntercommCreate => (handle, int, handle, int, int, handle).map(drop).parse(input),
        IntercommMerge => (handle, int, handle).map(drop).parse(input),
        CommAccept | CommConnect => (text, handle, int, handle, handle).map(drop).parse(input),
        CommJoin => (int, handle).map(drop).parse(input),
        _ => {
            let (input, (_, me, root, _comms)) =
                (cond(function == CommSpawnMultiple, int), int, int, (handle, handle))
                    .parse(input)?;
            match function {
                _ if me != root => Ok((input, ())),
                CommSpawn => (text, texts, int, handle, ints).map(drop).parse(input),
                _ => (int, texts, several(texts), ints, handles, ints).map(drop).parse(input),
            }
        }
    }
}

fn window(function: Function, input: &[u8]) -> Parsed<'_, Record<'_>> {
    const EXCLUSIVE: u8 = 2;
    let access = |access| {
        (data, int, (int, data), cond(function == Accumulate, byte)).map(
            move |(data, target, _at_target, _operator)| WindowCall::Access {
                access,
                data,
                target,
            },
        )
    };
    // The window comes last in all but two.
    let (input, call) = match function {
        WinGetGroup => {
            return (handle, handle)
                .map(|(window, new)| Record::Window { window, call: WindowCall::Group { new } })
                .parse(input);
        }
        WinTest => {
            let wait = |window| Record::Window { window, call: WindowCall::Wait };
            return (handle, flag)
                .map(|(window, found)| if found { wait(window) } else { Record::Local })
                .parse(input);
        }
        Put => access(Access::Put).parse(input)?,
        Get => access(Access::Get).parse(input)?,
        Accumulate => access(Access::Accumulate).parse(input)?,
        WinCreate => preceded((int, int, handle), handle)
            .map(|comm| WindowCall::Create { comm })
            .parse(input)?,
        WinFence => byte.map(|_assertion| WindowCall::Fence).parse(input)?,
        WinLock => (byte, int, byte)
            .map(|(lock, target, _assertion)| WindowCall::Lock {
                target,
                exclusive: lock == EXCLUSIVE,
            })
            .parse(input)?,
        WinUnlock => int.map(|target| WindowCall::Unlock { target }).parse(input)?,
        WinPost => terminated(handle, byte).map(|group| WindowCall::Post { group }).parse(input)?,
        WinStart => {
            terminated(handle, byte).map(|group| WindowCall::Start { group }).parse(input)?
        }
        WinComplete => (input, WindowCall::Complete),
        WinWait => (input, WindowCall::Wait),
        _ => (input, WindowCall::Free),
    };
    handle.map(|window| Record::Window { window, call }).parse(input)
}

fn file(function: Function, mask: Mask, input: &[u8]) -> Parsed<'_, Record<'_>> {
    if function == FileOpen {
        return (handle, (text, byte, handle), handle)
            .map(|(comm, _name, file)| Record::File { file, call: FileCall::Open { comm } })
            .parse(input);
    }
    // The many ways to read and write differ in what their names say.
    let (name, status) = (<&str>::from(function), |input| mask.statuses(input));
    let direction = if name.contains("read") { Direction::Read } else { Direction::Write };
    let is_collective = name.ends_with("_all") || name.ends_with("_ordered");
    let sharing = if is_collective { Sharing::Collective } else { Sharing::Independent };
    let mut data = preceded(cond(name.contains("_at"), long), data);
    let (input, file) = handle(input)?;
    let (input, call) = match function {
        FileClose => (input, FileCall::Close),
        FileSync => (input, FileCall::Agree),
        FileSetSize | FilePreallocate => long.map(|_| FileCall::Agree).parse(input)?,
        FileSetAtomicity => int.map(|_| FileCall::Agree).parse(input)?,
        FileSetView => {
            (long, handle, handle, text, handle).map(|_| FileCall::Agree).parse(input)?
        }
        // Their requests are numbered apart from all others, so no wait can be tied to them.
        FileIread | FileIwrite | FileIreadAt | FileIwriteAt | FileIreadShared
        | FileIwriteShared => {
            return (data, int).map(|_| Record::Unmodelled(function)).parse(input);
        }
        _ if name.ends_with("_end") => status.map(|_| FileCall::End).parse(input)?,
        _ if name.ends_with("_begin") => {
            data.parse(input).map(|(rest, data)| (rest, FileCall::Begin { direction, data }))?
        }
        _ => terminated(data, status)
            .map(|data| FileCall::Access { direction, sharing, data })
            .parse(input)?,
    };
    Ok((input, Record::File { file, call }))
}
