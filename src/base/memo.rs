//! Computes each value once, without holding up the threads that want another.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

pub struct Memo<T>(Mutex<FxHashMap<String, Arc<OnceLock<T>>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&self, key: &str, compute: impl FnOnce() -> T) -> T {
        let cell = self.0.lock().map(|mut cells| cells.entry(key.to_owned()).or_default().clone());
        cell.unwrap_or_default().get_or_init(compute).clone()
    }
}
