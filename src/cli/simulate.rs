//! `steady simulate`

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use jiff::tz::TimeZone;
use steady_core::domain::calendar::Calendar;
use steady_core::domain::sample::Sample;
use steady_core::domain::time::{Micros, SECOND};
use steady_core::simulate::routine::{Daily, Routine};
use steady_core::simulate::wrist::Wearer;
use steady_core::wire::message::encode_accel;
use steady_core::wire::topic::Topic;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::flags::HintFlags;
use super::shared::{self, id};
use crate::ingest::file::{RecordingFile, progress};
use crate::platform::broker::{Backoff, Broker, BrokerUrl, Message, Password, Publisher, UrlParser};
use crate::platform::system;

/// A broker that stays away for this long is not coming back.
const PATIENCE: Duration = Duration::from_secs(60);
/// Wearers' messages are spread over each period in this many turns, as real ones would be.
const TURNS: u32 = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Where to publish, with any password in STEADY_BROKER_PASSWORD
    #[arg(long, env = "STEADY_BROKER", hide_env_values = true, default_value = "mqtt://127.0.0.1:1883", value_name = "URL", value_parser = UrlParser)]
    broker: BrokerUrl,
    /// Trust this certificate authority
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Publish this recording, with its own times, instead of simulated wearers
    #[arg(long, alias = "file", value_name = "FILE", conflicts_with_all = ["wearers", "seconds", "seed", "daily", "rate"])]
    replay: Option<PathBuf>,
    /// How many wearers; with several, a number is added to the subject
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    wearers: u32,
    #[arg(long, default_value = "simulated", value_parser = id)]
    subject: String,
    #[arg(long, default_value = "watch", value_parser = id)]
    device: String,
    /// Stop after this much simulated time. Faster than real time, it is the time up to now
    #[arg(long)]
    seconds: Option<u32>,
    /// Times faster than real time; 0 is as fast as the broker takes it
    #[arg(long, default_value_t = 1.0, value_parser = speed)]
    speed: f64,
    /// Samples a second
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=400))]
    rate: u32,
    /// Seconds of samples in each message
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=120))]
    message_seconds: u32,
    /// Follow a daily routine in UTC, with sleep and wearing-off, rather than show each thing in turn
    #[arg(long)]
    daily: bool,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Spread the wearers over this many connections
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    connections: u32,
    #[command(flatten)]
    hints: HintFlags,
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|speed: &f64| *speed == 0.0 || *speed >= 0.01)
        .ok_or("the speed must be 0, or from 0.01 up")
}

struct Connection {
    publisher: Publisher,
    began: Instant,
    speed: f64,
    sent: usize,
}

impl Connection {
    async fn wait_until(&mut self, simulated: Micros) {
        if self.speed == 0.0 {
            return;
        }
        let due = Duration::from_secs_f64(simulated as f64 / SECOND as f64 / self.speed);
        while self.began.elapsed() < due {
            self.publisher.idle(due.saturating_sub(self.began.elapsed())).await;
        }
    }

    async fn send(&mut self, messages: &[Message]) -> Result<()> {
        let mut backoff = Backoff::default();
        let began = Instant::now();
        while let Err(error) = self.publisher.deliver(messages).await {
            ensure!(
                self.sent > 0 && began.elapsed() < PATIENCE,
                "cannot publish: {error}; is the broker or `steady run` running?"
            );
            backoff.wait().await;
        }
        self.sent += messages.len();
        Ok(())
    }
}

impl Args {
    fn connection(&self) -> Result<Connection> {
        let password = std::env::var("STEADY_BROKER_PASSWORD").ok().map(Password);
        let broker = Broker { password, ca_file: self.ca_file.clone(), ..Broker::at(self.broker.clone()) };
        let options = broker.options(&format!("steady-simulate-{:08x}", rand::random::<u32>()))?;
        Ok(Connection {
            publisher: Publisher::new(options),
            began: Instant::now(),
            speed: self.speed,
            sent: 0,
        })
    }

    fn message(&self, subject: &str, samples: &[Sample]) -> Message {
        let topic = Topic { subject, device: &self.device, kind: "accel" }.to_string();
        Message { topic, body: encode_accel(samples).into(), retain: false }
    }

    fn period(&self) -> Micros {
        Micros::from(self.message_seconds) * SECOND
    }
}

pub async fn run(args: Args) -> Result<()> {
    let sent = match &args.replay {
        Some(path) => replay(&args, path).await?,
        None => simulate(&args).await?,
    };
    eprintln!("Published {sent} messages to {}.", args.broker);
    Ok(())
}

/// What all the connections simulate.
struct Simulation {
    routine: Routine,
    span: Range<Micros>,
    /// The real time that the span's start stands for.
    began: Micros,
    connections: u32,
}

async fn simulate(args: &Args) -> Result<usize> {
    system::raise_file_limit();
    let now = system::now() / SECOND * SECOND;
    let length = args.seconds.map(|seconds| Micros::from(seconds) * SECOND);
    let hints = args.hints.strict();
    let start = match &hints.start {
        Some(text) => shared::instant("--start", text, hints.zone.as_ref().or(Some(&TimeZone::UTC)))?,
        None if args.speed == 1.0 => now,
        None => now - length.context("at another speed than 1, give --seconds or --start")?,
    };
    let calendar = Calendar::in_zone(TimeZone::UTC);
    let daily = Daily { calendar, wears_off_after_minutes: Some(180), walking_share: 0.08, has_tremor: true };
    let simulation = Simulation {
        routine: if args.daily { Routine::Daily(daily) } else { Routine::Tour },
        span: start..length.map_or(Micros::MAX, |length| start + length),
        began: now,
        connections: args.connections.min(args.wearers),
    };
    eprintln!("Publishing simulated data for {} to {}.", args.subject, args.broker);
    let sent = try_join_all((0..simulation.connections).map(|first| drive(args, &simulation, first))).await?;
    Ok(sent.into_iter().sum())
}

/// Publishes one connection's share of the wearers, from number `first`. Returns how many messages it sent.
async fn drive(args: &Args, simulation: &Simulation, first: u32) -> Result<usize> {
    let Simulation { routine, span, began, connections } = simulation;
    let mut connection = args.connection()?;
    // A message is due when its last sample has been taken.
    connection.began -= Duration::from_micros((system::now() - began).max(0) as u64);
    let mut wearers = Vec::new();
    for number in (first..args.wearers).step_by(*connections as usize) {
        let subject =
            if args.wearers == 1 { args.subject.clone() } else { format!("{}-{}", args.subject, number + 1) };
        let seed = args.seed.wrapping_add(number.into());
        wearers.push((subject, Wearer { seed, hz: args.rate, routine: routine.clone() }));
    }
    let period = args.period();
    let turns = if args.speed > 0.0 { TURNS } else { 1 };
    for from in span.clone().step_by(period as usize) {
        let to = span.end.min(from + period);
        for (turn, group) in (0..).zip(wearers.chunks(wearers.len().div_ceil(turns as usize))) {
            connection.wait_until(to - span.start + period * turn / Micros::from(turns)).await;
            let mut messages = Vec::new();
            for (subject, wearer) in group {
                let samples = wearer.samples(from..to);
                if !samples.is_empty() {
                    messages.push(args.message(subject, &samples));
                }
            }
            connection.send(&messages).await?;
        }
    }
    Ok(connection.sent)
}

async fn replay(args: &Args, path: &PathBuf) -> Result<usize> {
    let mut file = RecordingFile::open(path, &args.hints.strict(), &progress(std::slice::from_ref(path)))?;
    let (sender, mut pieces) = mpsc::channel::<Vec<Sample>>(256);
    let period = args.period();
    let reader = tokio::task::spawn_blocking(move || {
        file.each_sorted(|samples| {
            let mut pieces = samples.chunk_by(|a, b| a.t.div_euclid(period) == b.t.div_euclid(period));
            pieces.try_for_each(|piece| sender.blocking_send(piece.into()).context("publishing stopped"))
        })
    });
    let mut connection = args.connection()?;
    let mut ready = Vec::new();
    let mut first = None;
    while pieces.recv_many(&mut ready, if args.speed > 0.0 { 1 } else { 64 }).await > 0 {
        let piece = &ready[0];
        connection.wait_until(piece[piece.len() - 1].t - *first.get_or_insert(piece[0].t)).await;
        connection
            .send(&ready.drain(..).map(|piece| args.message(&args.subject, &piece)).collect::<Vec<_>>())
            .await?;
    }
    reader.await??;
    Ok(connection.sent)
}
