//! Messages by HTTP. The answer comes once the message is durable.

use axum::body::{Body, HttpBody};
use axum::extract::{Path, State};
use axum::http::StatusCode;

use super::{App, Problem};
use crate::access::Caller;
use crate::intake::{MAX_AUDIO_BYTES, Wait};
use crate::wire::record::{Reason, Refusal};
use crate::wire::topic::Topic;

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Problem {
        let status = match refusal.reason {
            Reason::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Reason::Forbidden | Reason::Erased | Reason::TooManyDevices => StatusCode::FORBIDDEN,
            Reason::Overflow => StatusCode::INSUFFICIENT_STORAGE,
            _ => StatusCode::BAD_REQUEST,
        };
        Problem::new(status, refusal.to_string())
    }
}

pub fn unavailable() -> Problem {
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the hub cannot store this now; send it again later")
}

pub async fn post(
    State(intake): App,
    caller: Caller,
    Path(levels): Path<[String; 3]>,
    body: Body,
) -> Result<&'static str, Problem> {
    let [subject, device, kind] = &levels;
    let topic = Topic { subject, device, kind }.to_string();
    let limit = if crate::spot::Kind::from_name(kind).is_some() {
        MAX_AUDIO_BYTES
    } else {
        crate::wire::message::MAX_BYTES
    };
    let too_large =
        Reason::TooLarge.because(format_args!("the body is over {} MB, or was cut short", limit >> 20));
    // Neither a stranger's body nor one that is declared too large is read.
    let body = match caller.may_send(subject, device) {
        false => Ok(Default::default()),
        true if body.size_hint().lower() > limit as u64 => Err(()),
        true => axum::body::to_bytes(body, limit).await.map_err(drop),
    };
    let Ok(body) = body else {
        intake.refuse(&too_large, &topic, Some(subject), &[], false, Wait::Nobody).await;
        return Err(too_large.into());
    };
    let receipt = intake.durable_soon(&caller, &topic, &body).await.ok_or_else(unavailable)?;
    receipt.refusal.map_or(Ok("ok\n"), |refusal| Err(refusal.into()))
}
