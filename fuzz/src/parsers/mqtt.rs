//! What a client sends to the embedded broker: a CONNECT, and the packets after it.

#[path = "../../../src/ingest/embedded/packets.rs"]
#[expect(dead_code, reason = "the broker uses more of it than is fuzzed")]
mod packets;

use std::io::Cursor;
use std::time::Duration;

use packets::{NotOpened, Reader, Reply, Request};
use tokio::runtime::{Builder, Runtime};

use crate::platform::listen::Connection;

thread_local! {
    static RUNTIME: Runtime = Builder::new_current_thread().enable_time().build().unwrap();
}

/// No body is longer than what was sent, and each reply can be written.
pub fn packets(input: &[u8]) {
    RUNTIME.with(|runtime| runtime.block_on(read(input)));
}

async fn read(input: &[u8]) {
    let connection: Box<dyn Connection> = Box::new(Cursor::new(input.to_vec()));
    let (mut reader, connect) = match Reader::open(tokio::io::split(connection).0).await {
        Ok(opened) => opened,
        Err(NotOpened::Refused(version, reply)) => {
            return assert!(version.encode([reply].into_iter()).is_some());
        }
        Err(NotOpened::ClientLeft | NotOpened::Malformed) => return,
    };
    let mut replies = vec![Reply::Connected { needs_client_id: connect.needs_client_id }];
    let mut taken = 0;
    let reason = loop {
        match reader.next(Duration::MAX, crate::ingest::Upload::default()).await {
            Ok(Request::Publish(publish)) => {
                assert_eq!(publish.body.len(), publish.length);
                taken += publish.topic.len() + publish.length;
                replies.extend(publish.ack.map(|ack| Reply::PublishAck { ack, is_forbidden: false }));
            }
            Ok(Request::Other(reply)) => replies.push(reply),
            Err(reason) => break reason,
        }
    };
    replies.push(Reply::Disconnect(reason));
    assert!(taken < input.len());
    assert!(connect.version.encode(replies.into_iter()).is_some());
}

fn packet(kind: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&[kind, body.len() as u8], &body[..]].concat()
}

/// A session in MQTT 3.1, 3.1.1 and 5. Only the last has properties.
pub fn seeds() -> Vec<Vec<u8>> {
    let session = |protocol: &[u8], properties: &[u8]| {
        let topic = b"\0\x12steady/p/d/battery";
        let id = b"\0\x07";
        [
            packet(0x10, &[protocol, b"\xc2\0\x3c", properties, b"\0\x02id\0\x01u\0\x06secret"]),
            packet(0x30, &[topic, properties, br#"{"percent":50}"#]),
            packet(0x32, &[topic, id, properties, b"{}"]),
            packet(0x34, &[topic, id, properties, b"{}"]),
            packet(0x62, &[id]),
            packet(0x82, &[id, properties, topic, b"\x01"]),
            packet(0xa2, &[id, properties, topic]),
            packet(0xc0, &[]),
            packet(0xe0, &[]),
        ]
        .concat()
    };
    let user_property = b"\x07\x26\0\x01k\0\x01v";
    vec![
        session(b"\0\x06MQIsdp\x03", b""),
        session(b"\0\x04MQTT\x04", b""),
        session(b"\0\x04MQTT\x05", user_property),
    ]
}
