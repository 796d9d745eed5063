//! Follows one rank's handles from call to call.

use std::rc::Rc;
use std::{io, mem};

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::call::{
    Call, Completion, Envelope, Form, Handle, Message, Operation, Peer, Request, Sharing,
    Synchronisation,
};
use super::ids::Ids;
use super::outbox::{Amendments, Outbox};
use super::requests::{Beginning, Pending, RequestIds, Requests};
use super::scopes::{Peers, Scope, Scopes};
use super::{Impossible, Setup, Translated, operations};
use crate::trace::{self, ANY_TAG, Declaration, Mode};
use crate::units::Duration;

/// Marks a call on a communicator, window or file that reaches beyond the job, or was made unseen.
const FOREIGN: &str = "foreign_communicator";

/// Takes what one rank did, in order. It has written `init` already.
pub struct Translator<'s> {
    outbox: Outbox<'s>,
    rank: u32,
    world: Rc<Scope>,
    communicators: Scopes,
    /// `MPI_COMM_SELF`, until its first use declares it.
    own_communicator: Option<Handle>,
    windows: Scopes,
    /// The communicator that each file was opened on.
    files: FxHashMap<Handle, Rc<Scope>>,
    requests: Requests,
    request_ids: Ids,
    persistent: FxHashMap<Handle, (Operation, Option<Rc<Scope>>)>,
    translated: Translated,
}

impl<'s> Translator<'s> {
    pub(super) fn new(setup: Setup, mut outbox: Outbox<'s>) -> Self {
        let mut communicators = Scopes::default();
        let world = communicators.declare(setup.world, Peers::Job(setup.ranks));
        outbox.put(trace::Call::Init);
        Self {
            outbox,
            rank: setup.rank,
            world,
            communicators,
            own_communicator: setup.own,
            windows: Scopes::default(),
            files: FxHashMap::default(),
            requests: Requests::default(),
            request_ids: Ids::default(),
            persistent: FxHashMap::default(),
            translated: Translated::default(),
        }
    }

    /// Sets the site of the calls that follow, by the id that [`Declaration::Site`] gave it.
    pub fn at(&mut self, site: Option<u32>) {
        self.outbox.site = site;
    }

    /// All computation between two calls is written as one, at the site of the call that ends it.
    pub fn compute(&mut self, time: Duration) {
        self.outbox.gap.computing += time;
    }

    /// Computation whose own site is known. It is written as it is.
    pub fn compute_at(&mut self, site: Option<u32>, time: Duration) {
        self.outbox.put_computation(time, site);
    }

    /// Time that the rank spent blocked outside MPI.
    pub fn sleep(&mut self, time: Duration) {
        self.outbox.gap.sleeping += time;
    }

    /// Passes on a site, or a fact about the whole rank.
    pub fn declare(&mut self, declaration: Declaration) {
        self.outbox.put_aside(declaration.into());
    }

    /// What could not be translated up to here.
    pub fn so_far(&self) -> &Translated {
        &self.translated
    }

    /// `MPI_Finalize`. A receive that is never waited for must not hold up the end of the replay.
    pub fn finalize(&mut self) {
        self.requests.remove_all().into_iter().for_each(|pending| self.abandon(pending));
        self.outbox.put(trace::Call::Finalize);
    }

    pub fn call(&mut self, call: Call<'_>) -> Result<(), Impossible> {
        match call {
            Call::Operation { form, on, operation } => {
                let scope = self.scope_of(&operation, on);
                match form {
                    Form::Blocking => self.perform(operation, scope)?,
                    Form::Begun(request) => self.begin(request, operation, scope)?,
                    Form::Prepared(request) => {
                        self.persistent.insert(request.handle, (operation, scope));
                    }
                }
            }
            Call::BeginUnknown(request) => {
                let beginning = Beginning::Unknown(self.outbox.reserve(None));
                self.requests.begin(request, smallvec![self.request_ids.take()], beginning);
            }
            Call::Reveal { request, on, operation } => self.reveal(request, on, operation)?,
            Call::BeginNothing(request) => {
                self.requests.begin(request, RequestIds::new(), Beginning::Settled);
            }
            Call::Probe { comm, envelope } => self.probe(comm, envelope)?,
            Call::Wait(completions) => self.wait(completions)?,
            Call::Peek(completions) => self.peek(completions)?,
            Call::Settle(completion) => {
                if let Some(pending) = self.requests.find(completion.request) {
                    settle(pending, &completion, &mut self.outbox, &mut self.request_ids)?;
                }
            }
            Call::Start(requests) => requests.iter().try_for_each(|one| self.start(*one))?,
            Call::Cancel(request) => {
                if let Some(pending) = self.requests.find(request) {
                    pending.cancelling = true;
                }
            }
            Call::Free(request) => {
                self.persistent.remove(&request.handle);
                if let Some(pending) = self.requests.remove(request) {
                    self.abandon(pending);
                }
            }
            Call::Rename { from, to } => self.requests.rename(from, to),
            Call::Comm { handle, local, remote } => {
                self.declare_communicator(handle, local, remote)
            }
            Call::CommFree(handle) => self.communicators.free(handle),
            Call::Window { handle, comm } => self.make_window(handle, comm),
            Call::WindowFree(handle) => {
                self.synchronise(handle, Synchronisation::Fence)?;
                self.windows.free(handle);
            }
            Call::Synchronise { window, call } => self.synchronise(window, call)?,
            Call::FileOpen { handle, comm } => {
                let scope = self.communicator(comm);
                self.files.extend(scope.clone().map(|scope| (handle, scope)));
                self.put_on(scope, operations::empty_write);
            }
            Call::FileAgree(file) => {
                self.put_on(self.files.get(&file).cloned(), operations::barrier)
            }
            Call::FileClose(file) => {
                let scope = self.files.remove(&file);
                self.put_on(scope, operations::empty_write);
            }
            Call::Phase(name) => _ = self.outbox.put(Declaration::Phase(Some(name)).into()),
            Call::Unmodelled(name) => self.mark(name),
        }
        Ok(())
    }

    pub(super) fn finish(self) -> io::Result<(Translated, Amendments)> {
        Ok((self.translated, self.outbox.finish()?))
    }

    fn mark(&mut self, name: String) {
        *self.translated.unmodelled.entry(name.clone()).or_default() += 1;
        self.outbox.put(trace::Call::Unmodelled(name));
    }

    /// Marks the trace if the scope is not known.
    fn known(&mut self, scope: Option<Rc<Scope>>) -> Option<Rc<Scope>> {
        if scope.is_none() {
            self.mark(FOREIGN.to_owned());
        }
        scope
    }

    fn put_on(&mut self, scope: Option<Rc<Scope>>, call: fn(&Scope) -> trace::Call) {
        if let Some(scope) = self.known(scope) {
            self.outbox.put(call(&scope));
        }
    }

    fn communicator(&mut self, handle: Handle) -> Option<Rc<Scope>> {
        if self.own_communicator.take_if(|own| *own == handle).is_some() {
            self.declare_communicator(handle, vec![self.rank], Vec::new());
        }
        self.communicators.get(handle)
    }

    fn scope_of(&mut self, operation: &Operation, on: Handle) -> Option<Rc<Scope>> {
        match operation {
            Operation::Access { .. } => self.windows.get(on),
            Operation::File { sharing: Sharing::Independent, .. } => Some(self.world.clone()),
            Operation::File { .. } => self.files.get(&on).cloned(),
            _ => self.communicator(on),
        }
    }

    fn declare_communicator(&mut self, handle: Handle, local: Vec<u32>, remote: Vec<u32>) {
        let peers = if remote.is_empty() { &local } else { &remote };
        let id = self.communicators.declare(handle, Peers::Listed(peers.as_slice().into())).id;
        let members = local.as_slice().into();
        let remote = (!remote.is_empty()).then(|| remote.as_slice().into());
        self.outbox.put(Declaration::Communicator { id, members, remote }.into());
    }

    fn make_window(&mut self, handle: Handle, comm: Handle) {
        let scope = self.communicator(comm);
        if let Some(scope) = self.known(scope) {
            let id = self.windows.declare(handle, scope.peers.clone()).id;
            self.outbox.put(Declaration::Window { id, communicator: scope.id }.into());
            self.outbox.put(operations::barrier(&scope));
        }
    }

    fn synchronise(&mut self, window: Handle, call: Synchronisation) -> Result<(), Impossible> {
        if let Some(scope) = self.known(self.windows.get(window))
            && let Some(call) = operations::synchronisation(call, &scope)?
        {
            self.outbox.put(call);
        }
        Ok(())
    }

    fn probe(&mut self, comm: Handle, envelope: Envelope) -> Result<(), Impossible> {
        if envelope.peer == Peer::Null {
            return Ok(());
        }
        let scope = self.communicator(comm);
        if let Some(scope) = self.known(scope) {
            let message = Message { envelope, bytes: trace::Transfer::ANY_SIZE.0 };
            let receive = operations::transfer(Mode::Receive, message, &scope)?;
            self.outbox.put(trace::Call::Probe(receive));
        }
        Ok(())
    }

    fn perform(
        &mut self,
        operation: Operation,
        scope: Option<Rc<Scope>>,
    ) -> Result<(), Impossible> {
        let Some(scope) = self.known(scope) else { return Ok(()) };
        if let Operation::Neighbours { received, sent } = operation {
            let ids = self.begin_all(operations::messages(received, sent), &scope)?;
            self.put_wait(ids.into_vec());
        } else {
            let request = trace::Request::Blocking;
            self.outbox.put(operations::call(operation, &scope, self.rank, request)?);
        }
        Ok(())
    }

    fn begin_all(
        &mut self,
        parts: impl Iterator<Item = Operation>,
        scope: &Scope,
    ) -> Result<RequestIds, Impossible> {
        let begin = |part| {
            let id = self.request_ids.take();
            self.outbox.put(operations::call(part, scope, self.rank, trace::Request::Named(id))?);
            Ok(id)
        };
        parts.map(begin).collect()
    }

    fn begin(
        &mut self,
        request: Request,
        operation: Operation,
        scope: Option<Rc<Scope>>,
    ) -> Result<(), Impossible> {
        let (ids, beginning) = match (self.known(scope), operation) {
            (None, _) => (RequestIds::new(), Beginning::Settled),
            (Some(scope), Operation::Neighbours { received, sent }) => {
                (self.begin_all(operations::messages(received, sent), &scope)?, Beginning::Settled)
            }
            (Some(scope), Operation::Message(mode, message)) => {
                let id = self.request_ids.take();
                let transfer = operations::transfer(mode, message, &scope)?;
                let ticket =
                    self.outbox.put(trace::Call::Message(transfer, trace::Request::Named(id)));
                let beginning = match (message.envelope.peer, message.envelope.tag) {
                    _ if !mode.receives() => Beginning::Send(ticket),
                    (Peer::Any | Peer::AnyOrNull, _) | (Peer::Rank(_), ANY_TAG) => {
                        Beginning::Wildcard { ticket, scope, room: message.bytes }
                    }
                    _ => Beginning::Receive(ticket),
                };
                (smallvec![id], beginning)
            }
            (Some(scope), operation) => {
                (self.begin_all([operation].into_iter(), &scope)?, Beginning::Settled)
            }
        };
        self.requests.begin(request, ids, beginning);
        Ok(())
    }

    /// Each start of a persistent request is a request of its own: each may match another message.
    fn start(&mut self, request: Request) -> Result<(), Impossible> {
        match self.persistent.get(&request.handle).cloned() {
            Some((operation, scope)) => self.begin(request, operation, scope),
            None => {
                self.mark("MPI_Start".to_owned());
                self.call(Call::BeginNothing(request))
            }
        }
    }

    fn reveal(
        &mut self,
        request: Request,
        on: Handle,
        operation: Operation,
    ) -> Result<(), Impossible> {
        let scope = self.scope_of(&operation, on);
        if let Some(scope) = self.known(scope)
            && let Some(pending) = self.requests.find(request)
            && let (Beginning::Unknown(ticket), &[id]) = (&pending.beginning, &*pending.ids)
        {
            let call = operations::call(operation, &scope, self.rank, trace::Request::Named(id))?;
            self.outbox.amend(*ticket, Some(call));
            pending.beginning = Beginning::Settled;
        }
        Ok(())
    }

    fn wait(&mut self, completions: &[Completion]) -> Result<(), Impossible> {
        let mut ids = self.outbox.list();
        for completion in completions {
            let Some(mut pending) = self.requests.remove(completion.request) else {
                // A persistent request that is not started may be waited for.
                let is_inactive = self.persistent.contains_key(&completion.request.handle);
                self.translated.unknown_requests += u64::from(!is_inactive);
                continue;
            };
            settle(&mut pending, completion, &mut self.outbox, &mut self.request_ids)?;
            self.drop_if_unknown(&mut pending);
            ids.extend_from_slice(&pending.ids);
        }
        self.put_wait(ids);
        Ok(())
    }

    fn peek(&mut self, completions: &[Completion]) -> Result<(), Impossible> {
        let mut ids = self.outbox.list();
        for completion in completions {
            if let Some(pending) = self.requests.find(completion.request) {
                settle(pending, completion, &mut self.outbox, &mut self.request_ids)?;
                ids.extend(mem::take(&mut pending.ids));
            }
        }
        self.put_wait(ids);
        Ok(())
    }

    fn put_wait(&mut self, ids: Vec<u32>) {
        ids.iter().for_each(|id| self.request_ids.release(*id));
        self.outbox.put_wait(ids);
    }

    fn drop_if_unknown(&mut self, pending: &mut Pending) {
        if let Beginning::Unknown(_) = pending.beginning {
            self.translated.never_revealed += u64::from(!pending.cancelling);
            pending.ids.drain(..).for_each(|id| self.request_ids.release(id));
        }
    }

    /// Gives up a request whose end the program never sees. Cancelling a receive succeeds unless it
    /// has matched, and cancelling a send hardly ever does.
    fn abandon(&mut self, mut pending: Pending) {
        self.drop_if_unknown(&mut pending);
        pending.ids.iter().for_each(|id| self.request_ids.release(*id));
        match pending.beginning {
            Beginning::Receive(ticket) | Beginning::Wildcard { ticket, .. }
                if pending.cancelling =>
            {
                self.outbox.amend(ticket, None);
            }
            _ => {
                pending.ids.iter().for_each(|id| _ = self.outbox.put(trace::Call::Free(vec![*id])))
            }
        }
    }
}

/// Amends the beginning of a request with what its status says.
fn settle(
    pending: &mut Pending,
    completion: &Completion,
    outbox: &mut Outbox<'_>,
    request_ids: &mut Ids,
) -> Result<(), Impossible> {
    use Beginning::{Receive, Send, Settled, Unknown, Wildcard};
    let is_cancelled = pending.cancelling && completion.cancelled;
    match (mem::replace(&mut pending.beginning, Settled), completion.matched, &*pending.ids) {
        (Unknown(ticket), ..) => pending.beginning = Unknown(ticket),
        (Send(ticket) | Receive(ticket) | Wildcard { ticket, .. }, ..) if is_cancelled => {
            outbox.amend(ticket, None);
            pending.ids.drain(..).for_each(|id| request_ids.release(id));
        }
        (Wildcard { ticket, scope, room }, Some(envelope), &[id]) => {
            let matched = Message { envelope, bytes: room };
            let receive = operations::transfer(Mode::Receive, matched, &scope)?;
            outbox.amend(ticket, Some(trace::Call::Message(receive, trace::Request::Named(id))));
        }
        _ => {}
    }
    Ok(())
}
