//! The one job pool: work side by side, outcomes in order.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};

use anyhow::Result;

/// Where a job sends what it has to say.
pub struct Outbox<'a, T> {
    sender: mpsc::Sender<Result<T>>,
    is_cancelled: &'a AtomicBool,
}

impl<T> Outbox<'_, T> {
    pub fn send(&self, message: T) {
        // The reader has gone if the work was cancelled.
        let _ = self.sender.send(Ok(message));
    }

    /// Whether the job should stop, as nobody will read its outcome.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// Runs `work` on each item, `jobs` at a time. `read` gets all messages of the first item as they
/// come, then those of the second, and so on. A break or the first error cancels the rest.
pub fn stream<I: Send, T: Send>(
    jobs: usize,
    items: Vec<I>,
    work: impl Fn(I, &Outbox<'_, T>) -> Result<()> + Sync,
    mut read: impl FnMut(T) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let is_cancelled = AtomicBool::new(false);
    let threads = jobs.min(items.len());
    let (senders, receivers): (Vec<_>, Vec<_>) = items.iter().map(|_| mpsc::channel()).unzip();
    let queue = Mutex::new(items.into_iter().zip(senders));
    let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((item, sender)) = take() {
                    let outbox = Outbox { sender, is_cancelled: &is_cancelled };
                    if !outbox.is_cancelled()
                        && let Err(error) = work(item, &outbox)
                    {
                        let _ = outbox.sender.send(Err(error));
                    }
                }
            });
        }
        let read_all = || {
            for message in receivers.into_iter().flatten() {
                if read(message?)?.is_break() {
                    break;
                }
            }
            Ok(())
        };
        let outcome = { read_all }();
        is_cancelled.store(true, Ordering::Relaxed);
        outcome
    })
}

/// The outcome of `work` for each item, in order.
pub fn map<I: Send, T: Send>(
    jobs: usize,
    items: Vec<I>,
    work: impl Fn(I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut outcomes = Vec::new();
    let keep = |outcome| {
        outcomes.push(outcome);
        Ok(ControlFlow::Continue(()))
    };
    stream(jobs, items, |item, outbox| work(item).map(|outcome| outbox.send(outcome)), keep)?;
    Ok(outcomes)
}
