//! Values that are one word out of a few.

pub(crate) trait Word: Copy + PartialEq + 'static {
    const NOUN: &'static str;
    const WORDS: &'static [(&'static str, Self)];

    fn words() -> Vec<&'static str> {
        Self::WORDS.iter().map(|(word, _)| *word).collect()
    }

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, meaning)| *meaning == self).map_or("", |(word, _)| word)
    }
}

macro_rules! words {
    ($type:ty, $noun:literal, { $($word:literal => $meaning:expr),+ $(,)? }) => {
        impl $crate::word::Word for $type {
            const NOUN: &'static str = $noun;
            const WORDS: &'static [(&'static str, Self)] = &[$(($word, $meaning)),+];
        }
    };
}

/// Declares a type whose values stand for nothing but their words.
macro_rules! vocabulary {
    ($type:ident, $noun:literal, { $($word:literal => $variant:ident),+ $(,)? }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum $type { $($variant),+ }
        $crate::word::words!($type, $noun, { $($word => Self::$variant),+ });
    };
}

pub(crate) use {vocabulary, words};
