//! Matches a new keymap's layers to the old one's, since the file gives them no ids.

use std::cmp::Reverse;

use super::{Keymap, Layer};

impl Keymap {
    /// For each layer, the index of the most similar unmatched layer in `old`, if any.
    pub fn guess_origins(&self, old: &Keymap) -> Vec<Option<usize>> {
        let similarity = |&(now, was): &(usize, usize)| {
            let new: &Layer = &self.layers[now];
            let old: &Layer = &old.layers[was];
            // A default name such as "Layer 2" does not identify a layer.
            let is_named = new.name == old.name && new.name != Layer::default_name(now);
            let keys = new.bindings.keys.iter();
            let shared = keys.filter(|(key, it)| old.bindings.keys.get(*key) == Some(it)).count();
            (Reverse((is_named, new.bindings == old.bindings, shared)), now.abs_diff(was))
        };
        let pairs =
            (0..self.layers.len()).flat_map(|now| (0..old.layers.len()).map(move |was| (now, was)));
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_by_cached_key(similarity);
        let mut origins = vec![None; self.layers.len()];
        for (now, was) in pairs {
            if origins[now].is_none() && !origins.contains(&Some(was)) {
                origins[now] = Some(was);
            }
        }
        origins
    }

    /// Each layer gets the id of its origin in `old`, or one that was never used.
    pub fn inherit_ids(&mut self, old: &Keymap, origins: &[Option<usize>]) {
        self.last_layer_id = old.last_layer_id;
        for (layer, origin) in self.layers.iter_mut().zip(origins) {
            self.last_layer_id += u64::from(origin.is_none());
            layer.id = origin.map_or(self.last_layer_id, |was| old.layers[was].id);
        }
    }
}
