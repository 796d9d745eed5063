//! Turns the events within an MPI call into calls for the translator, and makes up for what each
//! writer leaves out.

use super::Writer;
use super::communicators::{Unusable, View};
use super::encoding::UNDEFINED;
use super::events::{Collective, Message, MpiEvent};
use super::rank::Rank;
use super::role::{Role, WindowRole};
use super::sizes::{self, CREATE_HANDLE, Part, Totals};
use crate::calls::{self, Call, Completion, Envelope, Form, Handle, Operation, Peer, Request};
use crate::diagnostic::excerpt;
use crate::import::error::Stop;
use crate::import::loss::Loss;
use crate::trace::{CollectiveKind, Mode};

fn named(id: u64) -> Request {
    Request { handle: id as Handle, place: 0 }
}

/// A request that the writer gave no id goes by the offset of its call, kept apart from real ids.
fn nameless(offset: u64) -> Request {
    named(!offset)
}

impl<'a> Rank<'a, '_, '_> {
    #[inline]
    pub fn communicate(&mut self, event: MpiEvent) -> Result<(), Stop> {
        self.call.has_events = true;
        match event {
            MpiEvent::Send(message) => self.send(message)?,
            MpiEvent::Receive(message) => self.receive(message)?,
            MpiEvent::SendBegun { message, request } => {
                self.reuse(request)?;
                self.begin_send(message, named(request))?;
            }
            MpiEvent::SendComplete { request } => self.complete(named(request)),
            MpiEvent::Begun { request } => {
                self.reuse(request)?;
                if self.call.role != Role::BeginReceive {
                    self.pending.offsets.insert(request, self.feed.offset);
                }
                self.feed.call(Call::BeginUnknown(named(request)))?;
            }
            MpiEvent::ReceiveComplete { message, request } => {
                let communicator = self.communicator_of_irecv(&message)?;
                self.reveal_receive(message, communicator, named(request))?;
            }
            MpiEvent::Cancelled { request } => {
                let request = named(request);
                self.feed.call(Call::Cancel(request))?;
                self.call.completions.push(Completion { request, matched: None, cancelled: true });
            }
            MpiEvent::Collective(call) => self.collective(call)?,
            MpiEvent::CollectiveComplete { collective, request } => {
                let begun = self.pending.offsets.remove(&request).unwrap_or(self.feed.offset);
                self.reveal_collective(collective, begun, named(request))?;
            }
            MpiEvent::Probe { message, handle } => {
                self.pending.probed.insert(handle, message);
                if let Some((comm, probe)) = self.message(message)? {
                    self.feed.call(Call::Probe { comm, envelope: probe.envelope })?;
                }
            }
            MpiEvent::MatchedReceive { handle, bytes } => {
                let message = self.pending.probed.remove(&handle);
                self.receive(Message { bytes, ..message.ok_or_else(|| self.unprobed())? })?;
            }
            MpiEvent::MatchedReceiveBegun { handle, request } => {
                let message = self.pending.probed.remove(&handle).ok_or_else(|| self.unprobed())?;
                self.pending.matched.insert(request, message);
                self.feed.call(Call::BeginUnknown(named(request)))?;
            }
            MpiEvent::MatchedReceiveComplete { request, bytes } => {
                let message =
                    self.pending.matched.remove(&request).ok_or_else(|| self.unprobed())?;
                let communicator = self.local.communicators.global(message.communicator);
                self.reveal_receive(Message { bytes, ..message }, communicator, named(request))?;
            }
        }
        Ok(())
    }

    fn unprobed(&self) -> Stop {
        self.feed.damaged("no probe took the message that is received here")
    }

    /// Hands over what was held back, or sees to a call that had no events.
    #[inline]
    pub fn end_call(&mut self) -> Result<(), Stop> {
        match std::mem::take(&mut self.call.has_events) {
            true => self.release()?,
            false => self.empty_call()?,
        }
        if self.call.role == Role::Window(WindowRole::Flush) {
            self.flush_windows()?;
        }
        self.call.role = Role::Plain;
        Ok(())
    }

    /// A send and a receive in one call are an exchange: one after the other, they would deadlock.
    #[inline]
    fn release(&mut self) -> Result<(), Stop> {
        let held = match (self.call.sent.take(), self.call.received.take()) {
            (Some((on, sent)), Some((_, received))) => {
                Some((on, Operation::Exchange { sent, received }))
            }
            (Some((on, sent)), None) => {
                Some((on, Operation::Message(self.call.role.send_mode(), sent)))
            }
            (None, Some((on, received))) => Some((on, Operation::Message(Mode::Receive, received))),
            (None, None) => None,
        };
        if let Some((on, operation)) = held {
            self.feed.call(Call::Operation { form: Form::Blocking, on, operation })?;
        }
        if !self.call.completions.is_empty() {
            self.feed.wait(&mut self.call.completions)?;
        }
        Ok(())
    }

    /// Score-P writes no event for `MPI_PROC_NULL`. Other empty calls have communicated unseen.
    fn empty_call(&mut self) -> Result<(), Stop> {
        let is_lost = match (self.call.role, self.writer()) {
            (Role::BeginReceive, Writer::Tau) => return self.begin_nameless(None),
            (Role::BeginCollective(kind), Writer::EzTrace) => {
                return self.begin_nameless(Some(kind));
            }
            (Role::PrepareOpaque, _) => {
                self.pending.has_opaque_request = true;
                false
            }
            (Role::Collective | Role::BeginCollective(_) | Role::Opaque, _) => true,
            (Role::Exchange | Role::Start, Writer::EzTrace) | (Role::Start, Writer::Tau) => true,
            (Role::Start, _) => self.pending.has_opaque_request,
            (Role::Access(_) | Role::Window(_), _) => self.windows.is_empty(),
            _ => false,
        };
        if is_lost { self.lost_call() } else { Ok(()) }
    }

    #[cold]
    pub fn lost_call(&mut self) -> Result<(), Stop> {
        let name = self.archive.definitions.region_name(self.call.region).unwrap_or_default();
        let name = excerpt(name.trim_end_matches(['(', ')', ' ']));
        self.feed.lacks(&name, &format!("what {name} communicates"))
    }

    fn begin_nameless(&mut self, collective: Option<CollectiveKind>) -> Result<(), Stop> {
        self.pending.nameless.push_back((collective, self.feed.offset));
        self.feed.call(Call::BeginUnknown(nameless(self.feed.offset)))
    }

    /// The oldest request of this kind that has no id, if the rank is in a wait or a test.
    fn oldest_nameless(&mut self, collective: Option<CollectiveKind>) -> Option<Request> {
        if self.call.role != Role::Completion {
            return None;
        }
        let index = self.pending.nameless.iter().position(|(kind, _)| *kind == collective)?;
        self.pending.nameless.remove(index).map(|(_, offset)| nameless(offset))
    }

    /// EZTrace's id is the address of the program's variable. A new request under a pending id
    /// leaves the old one without a wait.
    #[inline]
    fn reuse(&mut self, request: u64) -> Result<(), Stop> {
        if self.writer() == Writer::EzTrace && !self.pending.addresses.insert(request) {
            self.feed.call(Call::Free(named(request)))?;
        }
        Ok(())
    }

    #[inline]
    fn complete(&mut self, request: Request) {
        if !self.pending.addresses.is_empty() {
            self.pending.addresses.remove(&(request.handle as u64));
        }
        if !self.pending.offsets.is_empty() {
            self.pending.offsets.remove(&(request.handle as u64));
        }
        self.call.completions.push(Completion { request, matched: None, cancelled: false });
    }

    #[inline]
    fn message(&mut self, message: Message) -> Result<Option<(Handle, calls::Message)>, Stop> {
        self.message_on(message, self.local.communicators.global(message.communicator))
    }

    /// EZTrace writes `MPI_PROC_NULL` as a peer beyond the communicator.
    #[inline]
    fn message_on(
        &mut self,
        message: Message,
        communicator: u32,
    ) -> Result<Option<(Handle, calls::Message)>, Stop> {
        let Some(view) = self.communicator(communicator)? else { return Ok(None) };
        let (peer, bytes) = match view.position_of(message.peer) {
            Some(position) => (Peer::Rank(position), message.bytes),
            None if self.writer() == Writer::EzTrace || (message.peer as i32) < 0 => {
                (Peer::Null, 0)
            }
            None => return Err(self.feed.damaged("the peer is not in the communicator")),
        };
        let envelope = Envelope { peer, tag: message.tag };
        Ok(Some((communicator.into(), calls::Message { envelope, bytes })))
    }

    #[inline]
    fn send(&mut self, message: Message) -> Result<(), Stop> {
        if let Role::BeginSend(_) = self.call.role {
            let request = nameless(self.feed.offset);
            self.feed.lose(Loss::Requests);
            self.begin_send(message, request)?;
            return self.feed.call(Call::Free(request));
        }
        if self.call.sent.is_some() {
            self.release()?;
        }
        self.call.sent = self.message(message)?;
        Ok(())
    }

    #[inline]
    fn begin_send(&mut self, message: Message, request: Request) -> Result<(), Stop> {
        let Some((on, message)) = self.message(message)? else { return Ok(()) };
        let operation = Operation::Message(self.call.role.send_mode(), message);
        self.feed.call(Call::Operation { form: Form::Begun(request), on, operation })
    }

    #[inline]
    fn receive(&mut self, message: Message) -> Result<(), Stop> {
        let communicator = self.local.communicators.global(message.communicator);
        if let Some(request) = self.oldest_nameless(None) {
            self.feed.lose(Loss::Requests);
            return self.reveal_receive(message, communicator, request);
        }
        if let Some(deliveries) = self.deliveries()? {
            deliveries.take(&message, communicator);
        }
        if self.call.received.is_some() {
            self.release()?;
        }
        self.call.received = self.message_on(message, communicator)?;
        Ok(())
    }

    #[inline]
    fn reveal_receive(
        &mut self,
        message: Message,
        communicator: u32,
        request: Request,
    ) -> Result<(), Stop> {
        if let Some((on, message)) = self.message_on(message, communicator)? {
            let operation = Operation::Message(Mode::Receive, message);
            self.feed.call(Call::Reveal { request, on, operation })?;
        }
        self.complete(request);
        Ok(())
    }

    /// The messages that are still to come, if the communicators of receives must be told by them.
    #[inline]
    fn deliveries(&mut self) -> Result<Option<&mut super::survey::Deliveries>, Stop> {
        if self.archive.hides_communicators && self.pending.deliveries.is_none() {
            let survey = self.survey.ok_or(Stop::NeedsSurvey)?;
            self.pending.deliveries = Some(survey.deliveries(self.feed.rank()));
        }
        Ok(self.pending.deliveries.as_mut())
    }

    /// EZTrace always names the world, though the peer is a position in the true communicator.
    #[inline]
    fn communicator_of_irecv(&mut self, message: &Message) -> Result<u32, Stop> {
        let stated = self.local.communicators.global(message.communicator);
        let Some(deliveries) = self.deliveries()? else { return Ok(stated) };
        let mut candidates = deliveries.communicators(message);
        let (oldest, has_rival) =
            (candidates.next().unwrap_or(stated), candidates.next().is_some());
        drop(candidates);
        deliveries.take(message, oldest);
        if has_rival {
            self.feed.lose(Loss::ReceiveCommunicator);
        }
        Ok(oldest)
    }

    fn collective(&mut self, call: Collective) -> Result<(), Stop> {
        if self.call.role == Role::Opaque {
            return self.lost_call();
        }
        // EZTrace ends a non-blocking collective within the wait for it.
        let kind = sizes::kind_of(call.operation);
        if let Some(request) = kind.and_then(|kind| self.oldest_nameless(Some(kind))) {
            return self.reveal_collective(call, self.feed.offset, request);
        }
        match self.collective_operation(call, self.feed.offset)? {
            Some((on, operation)) => {
                self.feed.call(Call::Operation { form: Form::Blocking, on, operation })
            }
            None => Ok(()),
        }
    }

    fn reveal_collective(
        &mut self,
        call: Collective,
        begun: u64,
        request: Request,
    ) -> Result<(), Stop> {
        if let Some((on, operation)) = self.collective_operation(call, begun)? {
            self.feed.call(Call::Reveal { request, on, operation })?;
        }
        self.complete(request);
        Ok(())
    }

    /// Making a communicator costs a barrier on its parent. Freeing one costs nothing.
    fn collective_operation(
        &mut self,
        call: Collective,
        begun: u64,
    ) -> Result<Option<(Handle, Operation)>, Stop> {
        let (id, rank) = (self.local.communicators.global(call.communicator), self.feed.rank());
        let kind = match sizes::kind_of(call.operation) {
            Some(kind) => kind,
            None if call.operation != CREATE_HANDLE || self.call.role == Role::Init => {
                return Ok(None);
            }
            None => match self.archive.communicators.view(id, rank) {
                Err(Unusable::Inter | Unusable::NotMember) => return Ok(None),
                Ok(_) => CollectiveKind::Barrier,
            },
        };
        let Some(view) = self.communicator(id)? else { return Ok(None) };
        let mut part = Part {
            writer: self.writer(),
            kind,
            totals: Totals::of(&call),
            members: view.size().into(),
            position: view.position,
            root: self.root(kind, call.root, &view)?,
            loss: None,
        };
        let collective = part.recover(|| {
            let Some((members, _)) = view.listed else { return Ok(vec![Totals::of(&call)]) };
            let survey = self.survey.ok_or(Stop::NeedsSurvey)?;
            survey.totals((id, call.operation), rank, begun, members).ok_or_else(|| {
                self.feed.refusal(&format!("this {kind} on every rank of its communicator"))
            })
        })?;
        let unknown_writer = self.writer() == Writer::Unknown && kind != CollectiveKind::Barrier;
        for loss in part.loss.into_iter().chain(unknown_writer.then_some(Loss::UnknownWriter)) {
            self.feed.lose(loss);
        }
        Ok(Some((id.into(), Operation::Collective(collective))))
    }

    fn root(&self, kind: CollectiveKind, root: u32, view: &View<'_>) -> Result<u32, Stop> {
        use CollectiveKind::*;
        match kind {
            Bcast | Reduce | Gather | Gatherv | Scatter | Scatterv if root != UNDEFINED => view
                .position_of(root)
                .ok_or_else(|| self.feed.damaged("the root is not in the communicator")),
            _ => Ok(0),
        }
    }
}
