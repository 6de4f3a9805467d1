//! A long list of values of which few differ, at a byte each.

use bevy::platform::collections::HashMap;

/// The code of a value for which the palette had no room.
const RARE: u8 = u8::MAX;

pub(crate) struct Palette<T> {
    /// Positions in `values`.
    codes: Vec<u8>,
    /// The first is the default.
    values: Vec<T>,
    rare: HashMap<u32, T>,
}

impl<T: Default> Default for Palette<T> {
    fn default() -> Self {
        Self { codes: Vec::new(), values: vec![T::default()], rare: HashMap::new() }
    }
}

impl<T: Copy + PartialEq> Palette<T> {
    pub fn resize(&mut self, len: u32) {
        self.codes.resize(len as usize, 0);
    }

    /// Whether it holds the default there.
    #[inline]
    pub fn is_unset(&self, index: u32) -> bool {
        self.codes[index as usize] == 0
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> T {
        self.values.get(usize::from(self.codes[index as usize])).copied().unwrap_or_else(|| self.rare[&index])
    }

    #[inline(always)]
    pub fn set(&mut self, index: u32, value: T) {
        if self.codes[index as usize] == RARE {
            self.rare.remove(&index);
        }
        let known = self.values.iter().position(|known| *known == value);
        self.codes[index as usize] = known.map_or_else(|| self.add(index, value), |code| code as u8);
    }

    #[cold]
    fn add(&mut self, index: u32, value: T) -> u8 {
        let code = self.values.len() as u8;
        match code {
            RARE => _ = self.rare.insert(index, value),
            _ => self.values.push(value),
        }
        code
    }

    pub fn bytes(&self) -> usize {
        self.codes.len() + self.rare.capacity() * size_of::<(u32, T)>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_more_values_than_it_has_codes() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut palette, mut model) = (Palette::default(), [0_u16; 500]);
        palette.resize(500);
        for _ in 0..5000 {
            let (index, value) = (random.u32(..500), random.u16(..600));
            palette.set(index, value);
            model[index as usize] = value;
        }
        assert!(
            (0..)
                .zip(model)
                .all(|(index, value)| palette.get(index) == value && palette.is_unset(index) == (value == 0))
        );
    }
}
