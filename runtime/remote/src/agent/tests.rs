use std::os::unix::net::UnixStream;

use crosscl_core::driver::{Direction, Place, Transfer};

use super::*;
use crate::wire::{Failure, Work};

/// An agent on a thread, and the host's end of its link.
struct Conversation {
    link: UnixStream,
    agent: thread::JoinHandle<Result<(), ProtocolError>>,
}

impl Conversation {
    fn start() -> Conversation {
        let (mut link, theirs) = UnixStream::pair().unwrap();
        let agent = thread::spawn(|| serve(theirs.try_clone().unwrap(), theirs));
        wire::receive_greeting(&mut link).unwrap();
        let mut conversation = Conversation { link, agent };
        conversation.ask(Request::Start { threads: 2 }).unwrap();
        conversation
    }

    fn ask(&mut self, request: Request) -> Result<Answer, Failure> {
        protocol::send(&mut self.link, &(7 as Ticket, request)).unwrap();
        loop {
            if let Message::Reply(7, answer) = protocol::receive(&mut self.link).unwrap() {
                return answer;
            }
        }
    }
}

#[test]
fn work_beyond_an_allocation_is_refused() {
    let mut conversation = Conversation::start();
    let allocation = conversation.ask(Request::Allocate { bytes: 64 });
    let address = allocation.unwrap().address;
    let mut fill = |address, bytes, pattern: &[u8]| {
        conversation.ask(Request::Work(Work::Fill {
            address,
            bytes,
            pattern: pattern.to_vec(),
        }))
    };
    assert!(fill(address, 64, &[1, 2]).is_ok());
    assert!(fill(address + 1, 64, &[0]).is_err());
    assert!(fill(address - 1, 1, &[0]).is_err());
    assert!(fill(address, u64::MAX, &[0]).is_err());
    assert!(fill(address, 4, &[]).is_err());

    let mut read = |bytes, end| {
        let transfer = Transfer::linear(Direction::DeviceToHost, address, 0, bytes);
        let bytes = 0..end;
        conversation.ask(Request::Work(Work::Read { transfer, bytes }))
    };
    assert_eq!(read(64, 64).unwrap().data, [1, 2].repeat(32));
    assert!(read(65, 1).is_err());
    assert!(read(8, 9).is_err());
}

#[test]
fn random_transfers_never_harm_the_agent() {
    let mut conversation = Conversation::start();
    let allocation = conversation.ask(Request::Allocate { bytes: 4096 });
    let base = allocation.unwrap().address;
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = move || {
        let edges = [0, 1, 1, 1, 2, 3, 16, 64, 4095, 4096, 1 << 32, u64::MAX];
        edges[random.usize(..edges.len())]
    };
    let mut accepted = 0;
    for round in 0..6000 {
        let mut place = || Place {
            address: base.wrapping_add(number()),
            row_pitch: number(),
            slice_pitch: number(),
        };
        let transfer = Transfer {
            direction: Direction::DeviceToDevice,
            from: place(),
            to: place(),
            extent: [number(), number(), number()],
        };
        let work = match round % 3 {
            0 => Work::Copy(transfer),
            1 => Work::Read {
                transfer,
                bytes: number()..number(),
            },
            _ => Work::Write {
                transfer,
                start: number(),
                data: vec![1; number() as usize % 5000],
            },
        };
        accepted += usize::from(conversation.ask(Request::Work(work)).is_ok());
    }
    assert!((20..3000).contains(&accepted), "{accepted}");
}

#[test]
fn a_malformed_or_oversized_message_ends_the_agent_with_the_reason() {
    for (bytes, reason) in [
        (&[0xff; 4][..], "over the limit"),
        (&[2, 0, 0, 0, 1, 99], "malformed"),
    ] {
        let mut conversation = Conversation::start();
        conversation.link.write_all(bytes).unwrap();
        let error = conversation.agent.join().unwrap().unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}
