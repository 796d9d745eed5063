//! The numbers by which a replay knows its records. Each kind has a type of its own, so that
//! swapped arguments do not compile.

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        index_vec::define_index_type! {
            $(#[$doc])*
            pub(super) struct $name = u32;
            // The limits on a trace keep every count within 32 bits.
            DISABLE_MAX_INDEX_CHECK = true;
            IMPL_RAW_CONVERSIONS = true;
        }
    };
}

id!(
    /// One rank of one job. The ranks of the first job come first, then those of the second.
    ProcessId
);
id!(
    /// Anything that can wait: the processes, under their own numbers, and then the tasks.
    ActorId
);
id!(
    /// A collective under way on one process.
    TaskId
);
id!(
    /// A message, from its first post until both of its ends are complete.
    MessageId
);
id!(
    /// A named request of one actor.
    SlotId
);

impl ProcessId {
    /// The actor that goes through the process's program.
    #[inline(always)]
    pub fn actor(self) -> ActorId {
        ActorId::from_raw(self.raw())
    }

    /// The process of `rank`, if this is rank 0 of the same job.
    #[inline(always)]
    pub fn plus(self, rank: u32) -> Self {
        Self::from_raw(self.raw() + rank)
    }
}
