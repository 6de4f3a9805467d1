//! The queues of orders that wait to be planned.

use std::collections::VecDeque;

use bevy::prelude::*;

/// Names one planning of one order. Later ones are higher, and make earlier ones void.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ticket {
    pub number: u64,
    pub unit: Entity,
}

#[derive(Default)]
pub(crate) struct Tickets {
    /// That of the newest ticket.
    pub last_number: u64,
    pub queue: VecDeque<Ticket>,
    /// Searches for shortcuts, which are served only when the queue is empty.
    pub optional: VecDeque<Ticket>,
}

impl Tickets {
    /// Takes a number without queueing for anything.
    pub fn skip(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    pub fn issue(&mut self, unit: Entity, is_optional: bool) -> u64 {
        let number = self.skip();
        self.put_back(Ticket { number, unit }, is_optional);
        number
    }

    /// The oldest is still served first.
    pub fn put_back(&mut self, ticket: Ticket, is_optional: bool) {
        let queue = if is_optional { &mut self.optional } else { &mut self.queue };
        queue.insert(queue.partition_point(|queued| queued.number < ticket.number), ticket);
    }

    /// Drops the void tickets from each queue that is longer than `most`.
    pub fn weed(&mut self, most: usize, is_valid: impl Fn(&Ticket) -> bool) {
        for queue in [&mut self.queue, &mut self.optional].into_iter().filter(|queue| queue.len() > most) {
            queue.retain(&is_valid);
            queue.shrink_to(1024);
        }
    }
}
