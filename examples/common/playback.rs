//! The keys that step through a search.

use bevy::prelude::*;
use bevy_tilepath::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Playback {
    Rewind,
    Back,
    Forward,
    PlayOrPause,
    Finish,
}

impl Playback {
    pub const ALL: [Self; 5] = [Self::Rewind, Self::Back, Self::Forward, Self::PlayOrPause, Self::Finish];

    pub fn key(self) -> KeyCode {
        match self {
            Self::Rewind => KeyCode::KeyR,
            Self::Back => KeyCode::Comma,
            Self::Forward => KeyCode::Period,
            Self::PlayOrPause => KeyCode::Space,
            Self::Finish => KeyCode::Enter,
        }
    }

    pub fn apply(self, log: &mut SearchLog, steps_per_second: f32) {
        match self {
            Self::Rewind => log.seek(0),
            Self::Back => log.step_back(),
            Self::Forward => log.step_forward(),
            Self::PlayOrPause if is_playing(log) => log.pause(),
            Self::PlayOrPause => {
                if log.is_finished() {
                    log.seek(0);
                }
                log.play(steps_per_second);
            }
            Self::Finish => log.release(),
        }
    }
}

pub fn is_playing(log: &SearchLog) -> bool {
    !log.is_finished() && log.pace().is_some_and(|pace| pace > 0.0)
}
