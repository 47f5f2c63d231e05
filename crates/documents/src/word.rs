//! Values that are one word out of a few.

pub trait Word: Copy + PartialEq + 'static {
    const NOUN: &'static str;
    const WORDS: &'static [(&'static str, Self)];

    fn words() -> Vec<&'static str> {
        Self::WORDS.iter().map(|(word, _)| *word).collect()
    }

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, meaning)| *meaning == self).map_or("", |(word, _)| word)
    }
}

#[macro_export]
macro_rules! words {
    ($type:ty, $noun:literal, { $($word:literal => $meaning:expr),+ $(,)? }) => {
        impl $crate::word::Word for $type {
            const NOUN: &'static str = $noun;
            const WORDS: &'static [(&'static str, Self)] = &[$(($word, $meaning)),+];
        }
    };
}

/// Declares a type whose values stand for nothing but their words.
#[macro_export]
macro_rules! vocabulary {
    ($type:ident, $noun:literal, { $($word:literal => $variant:ident),+ $(,)? }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $type { $($variant),+ }
        $crate::words!($type, $noun, { $($word => Self::$variant),+ });
    };
}
