//! Recording, correcting and removing doses, notes and ratings, for the pages and the API.

use axum::http::StatusCode;
use steady_core::domain::event::Event;
use steady_core::domain::ids::EventId;

use super::Problem;
use super::person::Person;
use crate::ingest::diary;

impl Person {
    pub async fn record(&self, mut event: Event) -> Result<(), Problem> {
        let sent_id = event.id.take();
        let entry = diary::entry(event, self.now)?;
        match sent_id {
            Some(id) => self.store().add_entry_with_id(self.subject.id, &id, &entry).await?,
            None => {
                self.store().add_entries(self.subject.id, &[entry]).await?;
            }
        }
        Ok(())
    }

    /// `None` removes it.
    pub async fn correct(&self, id: EventId, event: Option<Event>) -> Result<(), Problem> {
        let entry = event.map(|event| diary::entry(event, self.now)).transpose()?;
        let found = self.store().change_entry(self.subject.id, id, entry.as_ref()).await?;
        found.then_some(()).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "there is no such entry"))
    }
}
